#include "sim/workload/endpoint.h"

#include "model/roce/source_port.h"
#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {

Endpoint::Endpoint(Testbed& testbed, const Channel& channel, std::uint32_t node, Cores& cores,
                   Role role)
    : testbed_(testbed), node_(node) {
  const bool requests = role != Role::responder;
  const bool takes_messages = role != Role::requester && channel.verb == Verb::send;
  const std::uint64_t qps = (channel.qps + cores.size() - 1) / cores.size();
  for (Cpu& cpu : cores) {
    Thread& thread = *threads_.emplace_back(std::make_unique<Thread>(
        testbed, node, cpu, qps * (requests ? channel.depth : channel.rx_depth), channel.events));
    if (requests && takes_messages) {
      thread.second.emplace(testbed, node, cpu, qps * channel.rx_depth, channel.events);
    }
  }
  const QpInit init{.type = channel.is_datagram() ? abi::QpType::ud : abi::QpType::rc,
                    .send_depth = static_cast<std::uint32_t>(requests ? channel.depth : 1),
                    .recv_depth = static_cast<std::uint32_t>(takes_messages ? channel.rx_depth : 1),
                    .max_inline = static_cast<std::uint32_t>(requests ? channel.inline_size : 0)};
  for (std::uint32_t index = 0; index < channel.qps; ++index) {
    qps_.push_back(std::make_unique<QueuePair>(testbed.domain(node), sends(index).queue(),
                                               receives(index).queue(), init, nullptr,
                                               &cpu(index)));
    testbed.continue_setup();
  }
}

Endpoint::~Endpoint() {
  for (const auto& qp : qps_) {
    testbed_.tracker().forget(node_, qp->handle());
    testbed_.datagrams().forget(node_, qp->handle());
  }
}

void connect_ends(Endpoint& first, Endpoint& second, const Channel& channel) {
  const Connection connection{
      .mtu = static_cast<std::uint32_t>(channel.mtu),
      .timeout = static_cast<std::uint8_t>(channel.qp_timeout),
      .retries = static_cast<std::uint8_t>(channel.shape.retry_count),
      .rnr_retries = static_cast<std::uint8_t>(channel.shape.rnr_retry),
      .rnr_timer = static_cast<std::uint8_t>(channel.shape.min_rnr_timer),
      .rd_atomic = static_cast<std::uint8_t>(channel.outstanding),
      .traffic_class = channel.shape.traffic_class(),
      .share = {static_cast<std::uint8_t>(channel.shape.weight),
                static_cast<std::uint32_t>(channel.shape.rate_limit / 1000)}};
  for (std::uint32_t index = 0; index < channel.qps; ++index) {
    connect(first.qp(index), second.qp(index), connection);
    first.testbed().continue_setup();
  }
}

std::set<std::string> trunks_between(const Endpoint& first, const Endpoint& second) {
  System& system = first.testbed().system();
  std::set<std::string> trunks;
  if (system.params().switches.fabric.is_star()) return trunks;
  for (const auto& [from, to] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    const bool has_udp = system.host(from->node()).driver().caps().gid_types != abi::kGidTypeRoceV1;
    for (std::uint32_t index = 0; index < first.qps(); ++index) {
      const QpAddress source = from->qp(index).address();
      FlowKey key{source.gid, to->qp(index).address().gid};
      if (has_udp) {
        key.source_port = roce::source_port_of(source.qpn);
        key.destination_port = roce::kUdpPort;
      }
      for (std::string& trunk : system.fabric().trunks_between(from->node(), to->node(), key))
        trunks.insert(std::move(trunk));
    }
  }
  return trunks;
}

}  // namespace pvrdma::sim
