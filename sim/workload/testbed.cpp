#include "sim/workload/testbed.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/core/byte_clock.h"
#include "model/roce/syndrome.h"
#include "sim/fabric/topology.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kLongestExplanation = 4000;

/// A generous bound on one exchange between an idle host and its adapter.
Time local_round_trip(const NodeParams& node) {
  const HostParams& host = node.host;
  const AdapterParams& adapter = node.adapter;
  return 2 * host.pcie.latency + host.memory.latency + host.memory.write_latency +
         (host.memory.iommu ? host.memory.iotlb_miss : 0) + host.cpu.vm_exit + host.cpu.push_delay +
         4 * host.memory.spread + adapter.dma.read_latency + adapter.dma.request_interval +
         (adapter.slice.latency_cycles + adapter.slice.cq_extra_cycles + 4) *
             (kSecond / adapter.slice.clock);
}

Time wakeup_timeout_for(const NodeParams& node, const SystemParams& params, std::uint32_t nodes,
                        std::uint64_t hops, std::span<const Topology::Trunk> trunks) {
  const QpParams& qp = node.adapter.qp;
  const ByteClock pcie(node.host.pcie.tlp_rate());
  const SwitchParams& switches = params.switches;
  LinkParams worst = node.link;
  for (const Topology::Trunk& trunk : trunks) {
    worst.rate = std::min(worst.rate, trunk.rate);
    worst.delay = std::max(worst.delay, trunk.delay);
  }
  const ByteClock wire(static_cast<double>(worst.rate));
  const std::uint64_t queued =
      qp.send_engines * qp.tx_buffer +
      hops * (switches.shared_buffer != 0 ? switches.shared_buffer : nodes * switches.buffer);
  // An hour of queueing is bound enough, and keeps the sum far from overflow.
  const Time network = (hops + 1) * worst.delay + hops * switches.latency +
                       node.link.reorder_delay + qp.tx_latency + qp.rx_latency +
                       wire(std::min(queued, worst.rate / 8 * 3600));
  const Time host = 1000 * local_round_trip(node) + pcie(qp.rx_buffer) +
                    node.adapter.slice.moderation_time + node.host.cpu.interrupt_latency +
                    node.host.cpu.wakeup + node.host.cpu.stalls.time + node.host.cpu.pauses.time +
                    64 * (node.host.cpu.jitter + node.host.memory.spread);
  return 2 * (network + host);
}

/// Eight tries, each of one ACK timeout or RNR wait.
Time time_to_give_up(const Channel& channel) {
  const auto timeout = static_cast<std::uint8_t>(std::max(channel.qp_timeout, kDefaultQpTimeout));
  const auto rnr_timer = static_cast<std::uint8_t>(channel.shape.min_rnr_timer);
  return 8 * std::max<Time>(roce::ack_timeout_ns(timeout) * kNanosecond,
                            roce::rnr_wait_us(rnr_timer) * kMicrosecond);
}

}  // namespace

Testbed::Testbed(System& system, Runner& runner, std::uint64_t seed,
                 std::span<const Channel> channels)
    : system_(system),
      runner_(runner),
      seed_(seed),
      tracker_(system.monitor()),
      datagrams_(system.monitor()) {
  const SystemParams& params = system.params();
  const Topology topology = Topology::of(system.nodes(), params.switches);
  for (std::uint32_t index = 0; index < system.nodes(); ++index) {
    const NodeParams& node = params.node(index);
    wakeup_timeout_ = std::max(wakeup_timeout_,
                               wakeup_timeout_for(node, params, system.nodes(),
                                                  system.fabric().longest_path(), topology.trunks));
    settling_ = std::max(settling_, 8 * local_round_trip(node));
  }
  Time stall_limit = 2 * wakeup_timeout_;
  for (const Channel& channel : channels) {
    stall_limit = std::max(stall_limit, 2 * time_to_give_up(channel));
  }
  runner.watch_for_stalls(params.stall_limit != 0 ? params.stall_limit : stall_limit,
                          [this] { return describe_devices(); });
}

ProtectionDomain& Testbed::domain(std::uint32_t node) {
  return processes_.try_emplace(node, system_.host(node).driver()).first->second.domain;
}

void Testbed::settle() const { run_for(settled_after(now(), settling_) - now()); }

void Testbed::continue_setup() const {
  if (runner_.report_setup()) return;
  system_.abandon();  // Or each object would be destroyed by a command.
  throw std::runtime_error("interrupted");
}

std::string Testbed::describe_devices() const {
  std::string text;
  for (std::uint32_t node = 0; node < system_.nodes(); ++node) {
    const std::string waiting = system_.adapter(node).dump_waiting();
    if (!trimmed(waiting).empty())
      text += fmt::format("\n{}:\n{}", node_name(node), trimmed(waiting));
    if (text.size() > kLongestExplanation) {
      return text.substr(0, text.rfind('\n', kLongestExplanation)) + "\n(--dump shows the rest)";
    }
  }
  return text;
}

}  // namespace pvrdma::sim
