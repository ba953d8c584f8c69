#include "sim/workload/channel.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "model/abi/options.h"
#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/host/sparse_memory.h"
#include "sim/workload/layout.h"

namespace pvrdma::sim {
namespace {

/// The lesser of a device's limit at the two ends.
std::uint64_t shared_limit(const Channel& channel, const SystemParams& params,
                           std::uint64_t DeviceParams::* limit) {
  return std::min(params.node(channel.src).adapter.device.*limit,
                  params.node(channel.dst).adapter.device.*limit);
}

void check_sizes(const Channel& channel) {
  for (const SizeRange& range : channel.sizes) {
    if (range.min > range.max) {
      throw InputError(fmt::format("the sizes {} to {} run backwards", range.min, range.max));
    }
    if (!(range.weight > 0) || !std::isfinite(range.weight)) {
      throw InputError("the weight of a size must be above zero");
    }
    for (const std::uint64_t size : {range.min, range.max}) {
      if (channel.is_atomic() && size != kAtomicSize) {
        throw InputError(fmt::format("an atomic is 8 bytes, not {}", size));
      }
      if (channel.is_datagram())
        check_range("the size of a datagram", size, 1, channel.mtu, "the MTU");
      check_range("the size", size, 0, kMaxMessageSize);
    }
  }
}

void check_inline(const Channel& channel, const SystemParams& params) {
  if (channel.inline_size == 0) return;
  if (channel.fetches()) throw InputError("a READ or an atomic has no data to inline");
  check_range("the inline size", channel.inline_size, 0, abi::kMaxInlineData);
  if (!params.node(channel.src).adapter.options.inline_data) {
    throw InputError("PVRDMA has no inline data; add it with --set option.inline=on");
  }
}

void check_shape(const Channel& channel) {
  const LoadShape& shape = channel.shape;
  check_range("the number of threads", shape.threads, 1, std::min(channel.qps, kMaxThreads),
              channel.qps < kMaxThreads ? "each needs a QP" : nullptr);
  if (shape.window != 0) check_range("the window", shape.window, channel.post_list, kMaxRequests);
  check_range("the retry count", shape.retry_count, 0, 7);
  check_range("the RNR retry count", shape.rnr_retry, 0, 7);
  check_range("the RNR timer", shape.min_rnr_timer, 0, 31);
  check_range("the priority", shape.priority, 0, channel.is_datagram() ? 0 : 7,
              channel.is_datagram() ? "priorities of UD QPs are not modelled" : nullptr);
  check_range("the traffic class", shape.tclass, 0, shape.priority != 0 ? 0 : 255,
              shape.priority != 0 ? "a priority is stated too" : nullptr);
  check_range("the weight", shape.weight, 0, 255);
  if (shape.rate_limit != 0)
    check_range("the rate limit in b/s", shape.rate_limit, 1'000'000, 4'000'000'000'000);
  check_range("the working set", shape.working_set, 0, kMaxWorkingSet, "256 GiB");
  if (shape.host_cost > kMillisecond) throw InputError("the host cost cannot exceed 1 ms");
  if (!(shape.zipf_exponent >= 0 && shape.zipf_exponent <= 10)) {
    throw InputError(
        fmt::format("the Zipf exponent is {}, but must be from 0 to 10", shape.zipf_exponent));
  }
  if (std::ranges::count(std::array<std::uint64_t, 3>{1 << 12, 1 << 21, 1 << 30},
                         shape.page_size) == 0) {
    throw InputError(
        fmt::format("the page size is {} bytes, but must be 4KiB, 2MiB or 1GiB", shape.page_size));
  }
  const std::uint64_t bytes = Layout(channel).largest_size();
  // Places do not cross regions, which may leave up to half of each unused.
  if (bytes > kMaxWorkingSet * (shape.working_set != 0 ? 2 : 1)) {
    throw InputError(fmt::format(
        "{} QPs with messages of {} bytes need a buffer of {} GiB, and the limit is 256 GiB",
        channel.qps, channel.max_size(), bytes >> 30));
  }
}

/// Those that are not as usual, so that a plain result reads as it always has.
void describe_shape(const LoadShape& shape, Result& result) {
  const LoadShape usual;
  const auto add = [&](const char* key, std::uint64_t LoadShape::* field) {
    if (shape.*field != usual.*field) result.workload.emplace_back(key, shape.*field);
  };
  add("threads", &LoadShape::threads);
  add("window", &LoadShape::window);
  add("page_size", &LoadShape::page_size);
  add("retry_count", &LoadShape::retry_count);
  add("rnr_retry", &LoadShape::rnr_retry);
  add("min_rnr_timer", &LoadShape::min_rnr_timer);
  add("priority", &LoadShape::priority);
  add("tclass", &LoadShape::tclass);
  add("weight", &LoadShape::weight);
  if (shape.rate_limit != 0)
    result.workload.emplace_back("rate_limit", format_quantity(shape.rate_limit, Unit::bit_rate));
  if (shape.host_cost != 0)
    result.workload.emplace_back("host_cost", format_quantity(shape.host_cost, Unit::time));
  if (shape.access != Access::sequential)
    result.workload.emplace_back("access", access_names()[static_cast<std::size_t>(shape.access)]);
  if (shape.access == Access::zipf)
    result.workload.emplace_back("zipf_exponent", fmt::to_string(shape.zipf_exponent));
}

}  // namespace

void check_range(const char* what, std::uint64_t value, std::uint64_t min, std::uint64_t max,
                 const char* limit) {
  if (value >= min && value <= max) return;
  throw InputError(fmt::format("{} is {}, but must be from {} to {}{}", what, value, min, max,
                               limit != nullptr ? fmt::format(" ({})", limit) : ""));
}

std::uint64_t Channel::min_size() const { return std::ranges::min(sizes, {}, &SizeRange::min).min; }
std::uint64_t Channel::max_size() const { return std::ranges::max(sizes, {}, &SizeRange::max).max; }

Channel Channel::reversed() const {
  Channel other = *this;
  std::swap(other.src, other.dst);
  return other;
}

Channel Channel::of_replies() const {
  Channel back = reversed();
  back.sizes = {{rpc->size, rpc->size}};
  back.rpc.reset();
  back.shape.access = Access::sequential;
  return back;
}

void Channel::take_device_defaults(const SystemParams& params) {
  mtu = shared_limit(*this, params, &DeviceParams::mtu);
  outstanding = shared_limit(*this, params, &DeviceParams::max_rd_atomic);
}

std::uint64_t Channel::default_inline(const SystemParams& params) const {
  const NodeParams& node = params.node(src);
  if (fetches() || !node.adapter.options.inline_data) return 0;
  if (verb == Verb::write) return node.host.cpu.inline_write;
  return is_datagram() ? node.host.cpu.inline_ud : node.host.cpu.inline_send;
}

void Channel::check(const SystemParams& params) const {
  const auto limit = [&](auto field) { return shared_limit(*this, params, field); };
  if (is_datagram() && verb != Verb::send) throw InputError("UD carries only SENDs");
  check_range("the MTU", mtu, 256, limit(&DeviceParams::mtu), "device.mtu");
  if (!std::has_single_bit(mtu)) {
    throw InputError(fmt::format("the MTU is {}, but must be 256, 512, 1024, 2048 or 4096", mtu));
  }
  check_sizes(*this);
  check_inline(*this, params);
  check_range("the number of QPs", qps, 1, limit(&DeviceParams::max_qp) - 2,
              "device.max_qp less 2");
  check_range("the send depth", depth, 1, limit(&DeviceParams::max_qp_wr), "device.max_qp_wr");
  check_range("the receive depth", rx_depth, 1, limit(&DeviceParams::max_qp_wr),
              "device.max_qp_wr");
  check_range("the post list", post_list, 1, depth, "the send depth");
  check_range("the number of requests per completion", signal_every, 1, depth, "the send depth");
  check_range("the number of outstanding reads", outstanding, 1,
              limit(&DeviceParams::max_rd_atomic), "device.max_rd_atomic");
  check_range("the QP timeout", qp_timeout, 0, 31);
  check_shape(*this);
  if (!rpc) return;
  if (is_datagram()) throw InputError("an RPC needs the transport RC");
  check_range("the depth of an RPC", depth, 1, limit(&DeviceParams::max_qp_wr) - kSpareForRpcs);
  check_range("the response size", rpc->size, 0, kMaxMessageSize);
  if (rpc->service_time > kSecond) throw InputError("the service time cannot exceed 1 s");
  of_replies().check(params);
}

Result Channel::blank_result(const std::string& test) const {
  Result result{.test = test, .flow = name, .src = src, .dst = dst, .bytes = max_size()};
  result.workload = {{"op", op_name()},
                     {"transport", std::string(is_datagram() ? "UD" : "RC")},
                     {"mtu", mtu},
                     {"qps", qps},
                     {"tx_depth", depth},
                     {"rx_depth", verb == Verb::send ? rx_depth : 0},
                     {"post_list", post_list},
                     {"cq_mod", signal_every},
                     {"outstanding", outstanding},
                     {"inline", inline_size},
                     {"qp_timeout", qp_timeout},
                     {"working_set", shape.working_set},
                     {"events", events}};
  describe_shape(shape, result);
  if (rpc) {
    result.workload.emplace_back("response_size", rpc->size);
    result.workload.emplace_back("service_time", format_quantity(rpc->service_time, Unit::time));
  }
  return result;
}

void check_capacity(std::span<const Channel> channels, const SystemParams& params) {
  struct Need {
    std::uint64_t qps = 0;
    std::uint64_t cqs = 0;
    std::uint64_t regions = 0;
    std::uint64_t bytes = 0;
  };
  std::map<std::uint32_t, Need> needs;
  for (const Channel& channel : channels) {
    // The way back of a ping-pong has buffers, and no QPs of its own.
    Channel with_qps = channel;
    with_qps.qps = std::max<std::uint64_t>(channel.qps, 1);
    const std::uint64_t bytes = Layout(with_qps).largest_size();
    const std::uint64_t page = channel.shape.page_size;
    for (const std::uint32_t node : {channel.src, channel.dst}) {
      needs[node].qps += channel.qps;
      needs[node].cqs += channel.shape.threads * (channel.rpc ? 2 : 1);
      needs[node].regions += (channel.rpc ? 1 : 0) + (bytes + kRegionSize - 1) / kRegionSize;
      needs[node].bytes += (bytes / page + 2) * page + bytes / 256;  // With its page tables.
    }
  }
  for (const auto& [node, need] : needs) {
    const auto require = [node = node](const char* key, std::uint64_t limit, std::uint64_t needed) {
      if (needed <= limit) return;
      throw InputError(
          fmt::format("node {} needs a {} of {}, but it is {}", node, key, needed, limit));
    };
    // The kernel keeps two QP handles, a CQ and a region.
    const DeviceParams& device = params.node(node).adapter.device;
    require("device.max_qp", device.max_qp, need.qps + 2);
    require("device.max_cq", device.max_cq, need.cqs + 1);
    require("device.max_mr", device.max_mr, need.regions + 1);
    if (need.bytes > SparseMemory::kCapacity) {
      throw InputError(fmt::format("node {} needs {} GiB of buffers, and a host has 1024", node,
                                   need.bytes >> 30));
    }
  }
}

void Round::check() const {
  check_range("the number of requests", count, 1, kMaxRequests);
  check_range("the warm-up", warmup, 0, kMaxRequests);
  if (duration == 0) throw InputError("the duration must be above zero");
  if ((duration != kNever && duration > kMaxDuration) || delay > kMaxDuration) {
    throw InputError("a duration or a start time cannot exceed one simulated day");
  }
}

}  // namespace pvrdma::sim
