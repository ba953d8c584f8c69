#include "sim/workload/test_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "model/abi/work.h"
#include "model/core/input_error.h"
#include "sim/workload/doubts.h"
#include "sim/workload/layout.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLargestOfAllSizes = 1 << 23;
constexpr std::uint64_t kLargestDma = 4096;
/// With -a, the default number of iterations shrinks so that a size moves about this much.
constexpr std::uint64_t kBytesPerSize = 1 << 25;
constexpr std::uint64_t kLeastIterations = 10;
/// Above this size perftest signals every request, except with -a, -e, -l or -Q.
constexpr std::uint64_t kModerationLimit = 8192;
constexpr std::uint64_t kLargestInlineFlag = 1024;
constexpr std::uint64_t kUsualReceiveDepth = 512;

Verb verb_of(const TestSpec& spec, const std::string& name) {
  if (name.starts_with("dma"))
    return spec.direction == DmaDirection::write ? Verb::write : Verb::read;
  if (name.starts_with("send")) return Verb::send;
  if (name.starts_with("write")) return Verb::write;
  if (name.starts_with("read")) return Verb::read;
  return spec.atomic == AtomicKind::compare_swap ? Verb::compare_swap : Verb::fetch_add;
}

void check_flags(const TestSpec& spec, const TestPlan& plan, const Channel& channel) {
  const auto refuse = [&plan](bool given, const char* flag, const char* reason) {
    if (given) throw InputError(fmt::format("{} cannot take {}: {}", plan.name, flag, reason));
  };
  refuse(spec.all_sizes && channel.is_atomic(), "-a", "an atomic is always 8 bytes");
  refuse(spec.atomic && !channel.is_atomic(), "-A", "it makes no atomics");
  refuse(spec.direction && !plan.is_dma, "--direction", "that is for dma_lat and dma_bw");
  if (plan.is_dma) {
    refuse(spec.transport == Transport::ud || spec.mtu || spec.qps || spec.rx_depth ||
               spec.post_list || spec.cq_mod || spec.outstanding || spec.inline_size ||
               spec.qp_timeout || spec.events || spec.bidirectional || spec.loopback ||
               spec.reversed || spec.shape != LoadShape{},
           "flags of QPs", "it has only -s, -a, -n, -D, -t, --warmup and --direction");
    return;
  }
  refuse(spec.events && channel.verb == Verb::write, "-e", "a WRITE makes no event at its target");
  refuse(spec.inline_size > 0U && channel.fetches(), "-I", "its requests carry no data");
  refuse(spec.outstanding && !channel.fetches(), "-o", "that is for READs and atomics");
  refuse(spec.transport == Transport::ud && channel.verb != Verb::send, "-c UD",
         "UD carries only SENDs");
  refuse(spec.rx_depth > 1U && channel.fetches(), "-r", "it posts no receives");
  constexpr const char* kOneAtATime = "a latency test has one request in flight";
  refuse(plan.is_latency && spec.qps.value_or(1) != 1, "-q", kOneAtATime);
  refuse(plan.is_latency && spec.bidirectional, "-b", kOneAtATime);
  refuse(plan.is_latency && spec.post_list.value_or(1) != 1, "-l", kOneAtATime);
  refuse(plan.is_latency && spec.shape.window != 0, "--window", kOneAtATime);
  refuse(plan.is_latency && !channel.fetches() && spec.shape.access != Access::sequential,
         "--access", "each side watches one place");
  refuse(spec.shape.may_leave_qps() && spec.cq_mod > spec.post_list.value_or(1), "this -Q",
         "with --window or a random --access, each post list ends in a completion");
  if (const std::uint64_t list = spec.post_list.value_or(1); list > 1) {
    refuse(spec.cq_mod > 0U && list % *spec.cq_mod != 0, "this -Q", "it must divide the post list");
    refuse(spec.iterations && *spec.iterations % list != 0, "this -n",
           "it must be a multiple of the post list");
  }
}

std::vector<std::uint64_t> sizes_of(const TestSpec& spec, const TestPlan& plan,
                                    const Channel& channel) {
  std::uint64_t largest = plan.is_dma ? kLargestDma : kMaxMessageSize;
  for (const std::uint64_t size : spec.sizes) check_range("the size", size, 1, largest);
  if (!spec.sizes.empty() && !spec.all_sizes) return spec.sizes;
  if (channel.is_atomic()) return {kAtomicSize};

  if (channel.is_datagram()) largest = channel.mtu;
  if (!spec.all_sizes) return {plan.is_latency ? 2 : std::min<std::uint64_t>(65536, largest)};
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t size = 2; size <= std::min(largest, kLargestOfAllSizes); size *= 2) {
    sizes.push_back(size);
  }
  return sizes;
}

std::uint64_t whole_post_lists(std::uint64_t iterations, std::uint64_t list) {
  return list == 0 ? iterations : (iterations + list - 1) / list * list;
}

/// What does not depend on the depths and the devices.
Channel bare_channel(const TestSpec& spec, const TestPlan& plan) {
  const bool one_node = spec.loopback || plan.is_dma;
  return {.name = plan.name,
          .src = !one_node && spec.reversed ? 1U : 0U,
          .dst = one_node || spec.reversed ? 0U : 1U,
          .verb = verb_of(spec, plan.name),
          .transport = spec.transport,
          .qps = spec.qps.value_or(plan.is_latency ? 1 : spec.shape.threads),
          .post_list = spec.post_list.value_or(1),
          .qp_timeout = spec.qp_timeout.value_or(kDefaultQpTimeout),
          .shape = spec.shape,
          .events = spec.events};
}

std::uint64_t usual_depth(const TestPlan& plan) { return plan.is_latency ? 1 : 128; }

/// Lowers what perftest lowers. It warns of each value that was asked for and is not used.
class Lowering {
 public:
  Lowering(TestSpec& spec, TestPlan& plan, const SystemParams& params)
      : spec_(spec), plan_(plan), params_(params), channel_(bare_channel(spec, plan)) {
    channel_.take_device_defaults(params);
  }

  void apply() {
    to_the_device();
    to_the_inline_limit();
    to_the_iterations();
  }

 private:
  void lower(const char* flag, std::uint64_t& value, std::uint64_t most, std::string_view limit) {
    if (value <= most) return;
    plan_.warnings.push_back(fmt::format("{} {} is lowered to {}, {}", flag, value, most, limit));
    value = most;
  }

  void to_the_device() {
    // To perftest, zero is the device's own.
    if (spec_.mtu == 0U) spec_.mtu.reset();
    if (spec_.outstanding == 0U && channel_.fetches()) spec_.outstanding.reset();
    if (spec_.mtu && (*spec_.mtu < 256 || !std::has_single_bit(*spec_.mtu))) {
      plan_.warnings.push_back(
          fmt::format("-m {} is not 256, 512, 1024, 2048 or 4096, so the MTU is {}, device.mtu",
                      *spec_.mtu, channel_.mtu));
      spec_.mtu.reset();
    }
    if (spec_.mtu) lower("-m", *spec_.mtu, channel_.mtu, "which is device.mtu");
    if (spec_.outstanding && channel_.fetches()) {
      lower("-o", *spec_.outstanding, channel_.outstanding, "which is device.max_rd_atomic");
    }
    if (!channel_.is_datagram() || spec_.all_sizes) return;
    for (std::uint64_t& size : spec_.sizes) {
      lower("-s", size, spec_.mtu.value_or(channel_.mtu), "since a datagram must fit the MTU");
    }
  }

  void to_the_inline_limit() {
    if (!spec_.inline_size || channel_.fetches()) return;
    check_range("the inline size", *spec_.inline_size, 0, kLargestInlineFlag);
    const auto inlines = [this](std::uint32_t node) {
      return params_.node(node).adapter.options.inline_data;
    };
    const bool both_send = plan_.is_latency || plan_.bidirectional;
    if (!inlines(channel_.src) || (both_send && !inlines(channel_.dst))) {
      lower("-I", *spec_.inline_size, 0,
            "since PVRDMA has no inline data; add it with --set option.inline=on");
    }
    lower("-I", *spec_.inline_size, abi::kMaxInlineData, "the most that a WQE holds");
  }

  void to_the_iterations() {
    if (spec_.rx_depth && channel_.verb == Verb::write) {
      lower("-r", *spec_.rx_depth, 1, "since a WRITE needs no receive");
    }
    const std::uint64_t iterations = spec_.iterations.value_or(
        whole_post_lists(default_iterations(plan_.name), channel_.post_list));
    if (!spec_.duration && iterations != 0) {
      const auto fit = [&](const char* flag, std::optional<std::uint64_t>& depth,
                           std::uint64_t usual) {
        depth = depth.value_or(std::min(usual, iterations));
        lower(flag, *depth, iterations, "the number of iterations");
      };
      fit("-t", spec_.tx_depth, usual_depth(plan_));
      if (channel_.verb == Verb::send) fit("-r", spec_.rx_depth, kUsualReceiveDepth);
    }
    if (spec_.cq_mod && !plan_.is_latency) {
      lower("-Q", *spec_.cq_mod, spec_.tx_depth.value_or(usual_depth(plan_)), "the send depth");
    }
  }

  TestSpec& spec_;
  TestPlan& plan_;
  const SystemParams& params_;
  Channel channel_;
};

Channel channel_of(const TestSpec& spec, const TestPlan& plan, const SystemParams& params) {
  Channel channel = bare_channel(spec, plan);
  check_flags(spec, plan, channel);
  channel.take_device_defaults(params);
  channel.mtu = spec.mtu.value_or(channel.mtu);
  channel.outstanding = spec.outstanding.value_or(channel.outstanding);
  channel.depth = spec.tx_depth.value_or(usual_depth(plan));
  // There the depth is only the ring's: the next request waits for the last anyway.
  if (plan.is_latency && (channel.fetches() || plan.is_dma))
    channel.depth = std::min<std::uint64_t>(channel.depth, 1);
  if (channel.verb == Verb::send) channel.rx_depth = spec.rx_depth.value_or(kUsualReceiveDepth);
  const std::uint64_t usual_inline =
      std::min(channel.default_inline(params), channel.reversed().default_inline(params));
  channel.inline_size =
      spec.inline_size.value_or(plan.is_latency && !plan.is_dma ? usual_inline : 0);
  return channel;
}

std::uint64_t iterations_of(const TestSpec& spec, const TestPlan& plan, const Channel& channel) {
  if (spec.iterations) return *spec.iterations;
  std::uint64_t usual = default_iterations(plan.name);
  if (spec.all_sizes)
    usual = std::clamp(kBytesPerSize / channel.max_size(), kLeastIterations, usual);
  return whole_post_lists(usual, channel.post_list);
}

/// For each QP: enough to touch every buffer, or to fill the translation cache a few times over.
std::uint64_t usual_warmup(const Channel& channel, const SystemParams& params) {
  const std::uint64_t cycle = Layout(channel).cycle();
  if (channel.shape.working_set == 0) return cycle;
  const std::uint64_t enough = 4 * requests_to_warm(channel, params) / channel.qps + 1;
  return channel.shape.access == Access::sequential ? std::min(cycle, enough) : enough;
}

TestPlan::Point point_of(const TestSpec& spec, const TestPlan& plan, Channel channel,
                         std::uint64_t size, const SystemParams& params) {
  channel.sizes = {{size, size}};
  const bool moderated = size <= kModerationLimit || spec.all_sizes || spec.events;
  const std::uint64_t usual = channel.post_list > 1 || channel.shape.may_leave_qps()
                                  ? channel.post_list
                                  : (moderated ? 100 : 1);
  channel.signal_every = std::min(spec.cq_mod.value_or(usual), plan.is_latency ? 1 : channel.depth);
  channel.check(params);
  if (plan.bidirectional || plan.is_latency) channel.reversed().check(params);

  const std::uint64_t most = kMaxRequests / channel.qps;
  const std::uint64_t iterations = spec.duration ? most : iterations_of(spec, plan, channel);
  const std::uint64_t warmup = spec.warmup.value_or(usual_warmup(channel, params));
  check_range("the number of iterations", iterations, 1, most);
  check_range("the warm-up", warmup, 0, most);
  const Round round{.count = iterations * channel.qps, .duration = spec.duration.value_or(kNever)};
  round.check();
  return {channel, warmup * channel.qps, round};
}

}  // namespace

std::uint64_t default_iterations(std::string_view test) {
  return test == "write_bw" || test == "dma_bw" ? 5000 : 1000;
}

TestPlan::TestPlan(TestSpec spec, const SystemParams& params) {
  const std::optional<std::string> found = find_test(spec.name);
  if (!found) throw unknown_name("test", spec.name, test_names());
  name = *found;
  is_latency = name.ends_with("_lat");
  is_dma = name.starts_with("dma");
  bidirectional = spec.bidirectional;

  if (spec.all_sizes && !spec.sizes.empty()) warnings.emplace_back("-a overrides -s");
  if (spec.duration && spec.iterations) warnings.emplace_back("-D overrides -n");
  if (!is_dma && !spec.exact) Lowering(spec, *this, params).apply();

  const Channel channel = channel_of(spec, *this, params);
  for (const std::uint64_t size : sizes_of(spec, *this, channel)) {
    points.push_back(point_of(spec, *this, channel, size, params));
  }
  if (is_dma) return;
  // A ping-pong has one QP at each end, but the CQs and regions of two channels.
  const Channel largest = std::ranges::max(points, {}, [](const Point& point) {
                            return point.channel.max_size();
                          }).channel;
  std::vector<Channel> at_once{largest};
  if (bidirectional || is_ping_pong()) at_once.push_back(largest.reversed());
  if (is_ping_pong()) at_once.back().qps = 0;
  check_capacity(at_once, params);
}

Result TestPlan::blank_result(const Point& point) const {
  Result result = point.channel.blank_result(name);
  if (is_dma) {
    result.workload = {result.workload.front(), {"tx_depth", point.channel.depth}};
  } else {
    result.workload.emplace_back("bidirectional", bidirectional);
  }
  result.workload.emplace_back("warmup", point.warmup / point.channel.qps);
  return result;
}

}  // namespace pvrdma::sim
