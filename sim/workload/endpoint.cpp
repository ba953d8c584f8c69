#include "sim/workload/endpoint.h"

#include "model/roce/source_port.h"
#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {

Endpoint::Endpoint(Testbed& testbed, const Channel& channel, std::uint32_t node, Cores& cores,
                   Role role)
    : testbed_(testbed), node_(node) {
  const bool requests = role != Role::responder;
  const bool takes_messages = role != Role::requester && channel.verb == Verb::send;
  const std::uint64_t depth = channel.depth + (channel.rpc ? kSpareForRpcs : 0);
  const std::uint64_t qps = (channel.qps + cores.size() - 1) / cores.size();
  for (Cpu& cpu : cores) {
    Thread& thread = *threads_.emplace_back(std::make_unique<Thread>(
        testbed, node, cpu, qps * (requests ? depth : channel.rx_depth), channel.events));
    if (requests && takes_messages) {
      thread.second.emplace(testbed, node, cpu, qps * channel.rx_depth, channel.events);
    }
  }
  const QpInit init{.type = channel.is_datagram() ? abi::QpType::ud : abi::QpType::rc,
                    .send_depth = static_cast<std::uint32_t>(requests ? depth : 1),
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

Connection connection_of(const Channel& channel) {
  return {.mtu = static_cast<std::uint32_t>(channel.mtu),
          .timeout = static_cast<std::uint8_t>(channel.qp_timeout),
          .retries = static_cast<std::uint8_t>(channel.shape.retry_count),
          .rnr_retries = static_cast<std::uint8_t>(channel.shape.rnr_retry),
          .rnr_timer = static_cast<std::uint8_t>(channel.shape.min_rnr_timer),
          .rd_atomic = static_cast<std::uint8_t>(channel.outstanding),
          .traffic_class = channel.shape.traffic_class(),
          .share = {static_cast<std::uint8_t>(channel.shape.weight),
                    static_cast<std::uint32_t>(channel.shape.rate_limit / 1000)}};
}

void connect_ends(Endpoint& first, Endpoint& second, const Channel& channel) {
  const Connection connection = connection_of(channel);
  for (std::uint32_t index = 0; index < channel.qps; ++index) {
    connect(first.qp(index), second.qp(index), connection);
    first.testbed().continue_setup();
  }
}

void add_trunks(System& system, std::uint32_t src, const QueuePair& from, std::uint32_t dst,
                const QueuePair& to, std::set<std::string>& trunks) {
  if (system.params().switches.fabric.is_star()) return;
  FlowKey key{from.address().gid, to.address().gid};
  if (system.host(src).driver().caps().gid_types != abi::kGidTypeRoceV1) {
    key.source_port = roce::source_port_of(from.qpn());
    key.destination_port = roce::kUdpPort;
  }
  for (std::string& trunk : system.fabric().trunks_between(src, dst, key))
    trunks.insert(std::move(trunk));
}

std::set<std::string> trunks_between(const Endpoint& first, const Endpoint& second) {
  System& system = first.testbed().system();
  std::set<std::string> trunks;
  for (std::uint32_t qp = 0; qp < first.qps(); ++qp) {
    add_trunks(system, first.node(), first.qp(qp), second.node(), second.qp(qp), trunks);
    add_trunks(system, second.node(), second.qp(qp), first.node(), first.qp(qp), trunks);
  }
  return trunks;
}

}  // namespace pvrdma::sim
