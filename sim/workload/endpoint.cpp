#include "sim/workload/endpoint.h"

namespace pvrdma::sim {

Endpoint::Endpoint(Testbed& testbed, const Channel& channel, std::uint32_t node, Cpu& cpu,
                   Role role)
    : testbed_(testbed),
      node_(node),
      cpu_(cpu),
      first_(testbed, node, cpu,
             channel.qps * (role == Role::responder ? channel.rx_depth : channel.depth),
             channel.events) {
  const bool requests = role != Role::responder;
  const bool takes_messages = role != Role::requester && channel.verb == Verb::send;
  if (requests && takes_messages) {
    second_.emplace(testbed, node, cpu, channel.qps * channel.rx_depth, channel.events);
  }
  const QpInit init{.type = channel.is_datagram() ? abi::QpType::ud : abi::QpType::rc,
                    .send_depth = static_cast<std::uint32_t>(requests ? channel.depth : 1),
                    .recv_depth = static_cast<std::uint32_t>(takes_messages ? channel.rx_depth : 1),
                    .max_inline = static_cast<std::uint32_t>(requests ? channel.inline_size : 0)};
  for (std::uint64_t index = 0; index < channel.qps; ++index) {
    qps_.push_back(std::make_unique<QueuePair>(testbed.domain(node), sends().queue(),
                                               receives().queue(), init, nullptr, &cpu));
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
  const Connection connection{.mtu = static_cast<std::uint32_t>(channel.mtu),
                              .timeout = static_cast<std::uint8_t>(channel.qp_timeout),
                              .rd_atomic = static_cast<std::uint8_t>(channel.outstanding)};
  for (std::uint32_t index = 0; index < channel.qps; ++index) {
    connect(first.qp(index), second.qp(index), connection);
    first.testbed().continue_setup();
  }
}

}  // namespace pvrdma::sim
