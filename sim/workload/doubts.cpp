#include "sim/workload/doubts.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/host/core_noise.h"
#include "sim/host/shared_pages.h"
#include "sim/workload/layout.h"

namespace pvrdma::sim {
namespace {

/// With fewer beyond it, a percentile moves by much from seed to seed.
constexpr std::uint64_t kSamplesBeyond = 10;

}  // namespace

std::uint64_t requests_to_warm(const Channel& channel, const SystemParams& params) {
  const Layout layout(channel);
  const LoadShape& shape = channel.shape;
  const std::uint64_t entries = std::max(params.node(channel.src).adapter.dma.tlb_entries,
                                         params.node(channel.dst).adapter.dma.tlb_entries);
  const std::uint64_t bytes = std::min(shape.working_set, entries * shape.page_size);
  // In turn, each request goes on by one stride; at random, it may reach a new page.
  const std::uint64_t step = shape.access == Access::sequential
                                 ? layout.stride()
                                 : std::max(layout.stride(), shape.page_size);
  return (bytes - std::min(bytes, shape.page_size)) / std::max<std::uint64_t>(step, kHostPageSize);
}

bool Doubts::has_random_tail(const Result& result, const Channel& channel) const {
  if (!result.latency_ns || result.test.ends_with("_bw")) return false;
  const auto is_noisy = [this](std::uint32_t index) {
    const NodeParams& node = params_.node(index);
    return CoreNoise::exists(node.host.cpu) || node.host.memory.spread != 0 || node.link.loss > 0 ||
           node.link.corruption > 0 || node.link.reordering > 0;
  };
  const bool is_random = result.load || channel.shape.access != Access::sequential ||
                         is_noisy(channel.src) || is_noisy(channel.dst);
  return is_random && result.latency_ns->max > 1.01 * result.latency_ns->min;
}

void Doubts::add(const Result& result, const Channel& channel, std::uint64_t warmup) {
  if (const std::uint64_t needed = requests_to_warm(channel, params_);
      warmup < needed && cold_.results++ == 0) {
    cold_.first = fmt::format(
        "{}: a warm-up of {} requests does not cover the working set, so cold misses count; it "
        "takes at least {}",
        result.flow, warmup, needed);
  }
  const std::string& control = params_.node(channel.dst).adapter.qp.cc.algorithm;
  const bool escapes =
      channel.is_datagram() || (channel.verb == Verb::read && !needs_of_control(control).cnps);
  if (control != kNoControl && escapes && uncontrolled_.results++ == 0) {
    uncontrolled_.first =
        fmt::format("{}: {} does not control {}", result.flow, control,
                    channel.is_datagram() ? "datagrams" : "READ responses, which get no ACKs");
  }
  if (has_random_tail(result, channel) && result.completed < 1000 * kSamplesBeyond &&
      thin_.results++ == 0) {
    const bool p99_too = result.completed < 100 * kSamplesBeyond;
    thin_.first = fmt::format(
        "{}: {} too few samples, {}; a percentile needs {} beyond it, which takes {} requests",
        result.flow, p99_too ? "p99 and p99.9 rest on" : "p99.9 rests on", result.completed,
        kSamplesBeyond, 1000 * kSamplesBeyond);
  }
}

void Doubts::warn(std::vector<std::string>& warnings) const {
  for (const Doubt* doubt : {&cold_, &thin_, &uncontrolled_}) {
    if (doubt->results == 0) continue;
    warnings.push_back(doubt->results == 1 ? doubt->first
                                           : fmt::format("{} (likewise {} more)", doubt->first,
                                                         doubt->results - 1));
  }
}

}  // namespace pvrdma::sim
