#include "sim/fabric/fabric.h"

#include <fmt/format.h>

#include "model/core/input_error.h"
#include "sim/fabric/downlink.h"
#include "sim/fabric/switch_graph.h"
#include "sim/fabric/uplink.h"

namespace pvrdma::sim {
namespace {

bool is_back_to_back(const SwitchParams& switches) {
  return switches.hops == 0 && switches.fabric.is_star();
}

}  // namespace

struct Fabric::NodePort {
  NodePort(const LinkParams& link, const Scope& scope, std::uint64_t seed, const Tap& tap, bool pfc)
      : uplink(link, scope, seed, tap), downlink(scope, pfc, uplink.cable()) {}

  void send_to(NodePort& peer) {
    peer.downlink.connect(uplink.cable());
    uplink.connect([&peer](FrameRef& frame, Time /*first_bit*/, Time last_bit) {
      peer.downlink.deliver(frame, last_bit);
    });
  }

  Uplink uplink;
  Downlink downlink;
};

Fabric::Fabric(const sc_core::sc_module_name& name, const std::vector<LinkParams>& links,
               const SwitchParams& switches, std::uint64_t seed, Monitor& monitor)
    : sc_module(name) {
  check(links, switches);
  for (std::uint32_t node = 0; node < links.size(); ++node) {
    const Scope scope(monitor, fmt::format("node.{}", node), node);
    ports_.push_back(std::make_unique<NodePort>(links[node], scope, seed, tap_, switches.pfc));
  }
  if (!is_back_to_back(switches)) {
    switches_ = std::make_unique<SwitchGraph>(links.size(), switches, seed, monitor);
    for (const auto& port : ports_) switches_->attach(port->uplink, port->downlink);
  } else if (ports_.size() == 2) {
    ports_[0]->send_to(*ports_[1]);
    ports_[1]->send_to(*ports_[0]);
  }
}

Fabric::~Fabric() = default;

void Fabric::check(const std::vector<LinkParams>& links, const SwitchParams& switches) {
  const std::size_t nodes = links.size();
  constexpr std::size_t kAddresses = 0xffff;
  if (nodes > kAddresses) {
    throw InputError(fmt::format("a fabric joins at most {} nodes, not {}", kAddresses, nodes));
  }
  if (!is_back_to_back(switches)) return SwitchGraph::check(links, switches);
  if (nodes > 2) {
    throw InputError(
        fmt::format("{} nodes cannot share one cable: set switch.hops to 1 or more", nodes));
  }
}

std::array<std::uint8_t, 6> Fabric::mac_of(std::size_t node) {
  const std::size_t number = node + 1;
  return {2, 0, 0, 0, static_cast<std::uint8_t>(number >> 8), static_cast<std::uint8_t>(number)};
}

TargetPort::Socket& Fabric::from_node(std::size_t node) { return ports_.at(node)->uplink.socket(); }

InitiatorPort::Socket& Fabric::to_node(std::size_t node) {
  return ports_.at(node)->downlink.socket();
}

std::vector<std::string> Fabric::trunks_between(std::size_t from, std::size_t to,
                                                const FlowKey& key) const {
  return switches_ ? switches_->trunks_between(from, to, key) : std::vector<std::string>{};
}

std::vector<DirectedLink> Fabric::links() {
  std::vector<DirectedLink> all = switches_ ? switches_->links() : std::vector<DirectedLink>{};
  for (std::size_t node = 0; node < ports_.size(); ++node) {
    std::string to = switches_ ? all[node].from : fmt::format("node.{}", 1 - node);
    if (switches_ || ports_.size() == 2)
      all.push_back({fmt::format("node.{}", node), std::move(to), &ports_[node]->uplink.cable()});
  }
  return all;
}

std::uint64_t Fabric::longest_path() const { return switches_ ? switches_->longest_path() : 0; }

void Fabric::on_pause(std::size_t node, std::function<void(std::uint8_t)> listener) {
  ports_.at(node)->uplink.cable().on_pause(std::move(listener));
}

void Fabric::inject(std::size_t node, std::span<const std::uint8_t> frame) {
  FrameRef copy = Frame::copy_of(frame);
  ports_.at(node)->downlink.deliver(copy, now());
}

void Fabric::pause_for_good(std::size_t node) { ports_.at(node)->uplink.cable().pause_for_good(); }

}  // namespace pvrdma::sim
