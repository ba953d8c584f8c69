#include "sim/system/round_trip.h"

#include <algorithm>

#include "model/core/byte_clock.h"
#include "sim/fabric/topology.h"

namespace pvrdma::sim {

Time base_round_trip(const SystemParams& params, std::uint32_t nodes) {
  constexpr std::uint64_t kHeadersAndAck = 82 + 86;
  const NodeParams& node = params.common;
  const std::uint64_t mtu = node.adapter.device.mtu;
  const auto there_and_back = [mtu](std::uint64_t rate, Time delay) {
    return 2 * delay + ByteClock(static_cast<double>(rate))(mtu + kHeadersAndAck);
  };
  Time edge = 0;
  for (const LinkParams& link : params.links(nodes))
    edge = std::max(edge, there_and_back(link.rate, link.delay));

  const SwitchParams& switches = params.switches;
  Time network = (switches.hops + 1) * edge + 2 * switches.hops * switches.latency;
  if (!switches.fabric.is_star()) {
    const Topology topology = Topology::of(nodes, switches);
    Time core = 0;
    for (const Topology::Trunk& trunk : topology.trunks)
      core = std::max(core, there_and_back(trunk.rate, trunk.delay));
    const std::uint64_t hops = ShortestPaths(topology).longest();
    network = 2 * edge + (hops - 1) * core + 2 * hops * switches.latency;
  }

  const Time fetch = 2 * node.host.pcie.latency + node.host.memory.latency +
                     node.adapter.dma.read_latency + ByteClock(node.host.pcie.tlp_rate())(mtu);
  const QpParams& qp = node.adapter.qp;
  return fetch + network + 2 * (qp.tx_latency + qp.rx_latency) + qp.ack_delay;
}

}  // namespace pvrdma::sim
