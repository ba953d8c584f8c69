#include "sim/workload/flow_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "model/core/input_error.h"

namespace pvrdma::sim {

FlowPlan::FlowPlan(const Flow& flow, std::uint32_t nodes, const SystemParams& params, bool replayed)
    : channel{.name = flow.name,
              .src = flow.src,
              .dst = flow.dst,
              .verb = flow.verb,
              .rpc = flow.rpc,
              .transport = flow.transport,
              .sizes = flow.sizes,
              .qps = flow.qps,
              .depth = flow.depth.value_or(flow.rate || replayed ? 128 : 1),
              .qp_timeout = flow.qp_timeout.value_or(kDefaultQpTimeout),
              .shape = flow.shape,
              .events = flow.events},
      round{.warmup = flow.warmup,
            .count = flow.count.value_or(flow.duration ? kMaxRequests : 1000)},
      is_replayed(replayed),
      table(flow.table.empty() ? flow.name : flow.table),
      order(flow.order) {
  check_range("src", flow.src, 0, nodes - 1, "the last node");
  check_range("dst", flow.dst, 0, nodes - 1, "the last node");
  if (!replayed) {
    round.duration = flow.duration.value_or(kNever);
    round.delay = flow.start;
    rate = flow.rate.value_or(0);
    if (flow.rate && !(rate >= 1e-3 && rate <= 1e11)) {
      throw InputError(
          fmt::format("the rate is {} a second, but must be from 0.001 to 1e11", rate));
    }
  }
  round.check();

  if (channel.sizes.empty()) {
    const std::uint64_t size = channel.is_atomic() ? kAtomicSize : 64;
    channel.sizes = {{size, size}};
  }
  channel.take_device_defaults(params);
  channel.mtu = flow.mtu.value_or(channel.mtu);
  channel.inline_size = flow.inline_size.value_or(channel.default_inline(params));
  if (channel.verb == Verb::send) {
    // Enough that the receiver's own polling and reposting is not what holds the flow back.
    const std::uint64_t most = std::min(params.node(flow.src).adapter.device.max_qp_wr,
                                        params.node(flow.dst).adapter.device.max_qp_wr);
    channel.rx_depth = std::clamp<std::uint64_t>(4 * channel.depth, 64, most);
  }
  channel.check(params);
}

}  // namespace pvrdma::sim
