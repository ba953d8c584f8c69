#include "sim/fabric/switch_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/fabric/deadlock.h"

namespace pvrdma::sim {
namespace {

/// A search for a deadlock reads every paused queue, so searches are at least this far apart.
constexpr Time kWatchdogInterval = 100 * kMicrosecond;

/// Flows meet only in the last switch of a star.
std::uint64_t further_hops_of(const SwitchParams& params) {
  return params.fabric.is_star() ? params.hops - 1 : 0;
}

SwitchBuffer::Limits limits_of(const LinkParams& link, const SwitchParams& params, bool to_node) {
  return SwitchBuffer::limits_of(link, params, further_hops_of(params),
                                 to_node ? Uplink::kLookahead : 0);
}

LinkParams link_of(const Topology::Trunk& trunk, const LinkParams& usual) {
  return {.rate = trunk.rate,
          .delay = trunk.delay,
          .framing = usual.framing,
          .overhead = usual.overhead,
          .loss = trunk.loss};
}

roce::Mac address_of_port(std::uint32_t number) {
  const auto byte = [number](unsigned index) {
    return static_cast<std::uint8_t>(number >> 8 * index);
  };
  return {2, 0, 1, byte(2), byte(1), byte(0)};
}

}  // namespace

SwitchGraph::SwitchGraph(std::size_t nodes, SwitchParams params, std::uint64_t seed,
                         Monitor& monitor)
    : params_(std::move(params)),
      seed_(seed),
      monitor_(monitor),
      topology_(Topology::of(nodes, params_)),
      paths_(topology_) {
  for (std::uint32_t at = 0; at < topology_.switches.size(); ++at) {
    switches_.push_back(std::make_unique<Switch>(
        params_, seed, [this, at](Frame& frame) { return route(at, frame); }));
  }
  add_trunks();
}

void SwitchGraph::check(const std::vector<LinkParams>& links, const SwitchParams& params) {
  if (params.ecn.kmin > params.ecn.kmax) {
    throw InputError(fmt::format("ecn.kmin, {}, is above ecn.kmax, {}",
                                 format_quantity(params.ecn.kmin, Unit::size),
                                 format_quantity(params.ecn.kmax, Unit::size)));
  }
  const Topology topology = Topology::of(links.size(), params);
  if (params.shared_buffer == 0) return;
  std::vector buffers(topology.switches.size(), SwitchBuffer(params));
  for (std::size_t node = 0; node < links.size(); ++node)
    buffers[topology.nodes[node].at].add_port(limits_of(links[node], params, true));
  for (const Topology::Trunk& trunk : topology.trunks) {
    for (const std::uint32_t at : {trunk.a, trunk.b})
      buffers[at].add_port(limits_of(link_of(trunk, params.usual_link), params, false));
  }
  const auto fullest = std::ranges::max_element(buffers, {}, &SwitchBuffer::set_aside);
  if (fullest->set_aside() < params.shared_buffer) return;
  throw InputError(fmt::format(
      "switch.shared_buffer, {}, leaves no pool: the reserves and the headroom of switch '{}' take "
      "{} bytes",
      format_quantity(params.shared_buffer, Unit::size),
      topology.switches[fullest - buffers.begin()], fullest->set_aside()));
}

Switch::Port& SwitchGraph::add_port(std::uint32_t at, const Scope& scope, const LinkParams& link,
                                    bool to_node) {
  Switch::Port& port = switches_[at]->add_port({.scope = scope,
                                                .link = link,
                                                .address = address_of_port(ports_++),
                                                .limits = limits_of(link, params_, to_node),
                                                .further_hops = further_hops_of(params_)});
  port.pauses.on_long_pause = [this, &port] {
    port.owner.review_pauses(port);
    if (port.peer != nullptr) watchdog_.ring_by(std::max(now(), next_look_));
  };
  return port;
}

void SwitchGraph::add_trunks() {
  std::map<std::string, unsigned> parallel;
  for (const Topology::Trunk& trunk : topology_.trunks) {
    const auto add_end = [&](std::uint32_t at, std::uint32_t to) {
      std::string name =
          fmt::format("switch.{}.to_{}", topology_.switches[at], topology_.switches[to]);
      if (const unsigned count = ++parallel[name]; count > 1) name += fmt::format("_{}", count);
      Switch::Port& port =
          add_port(at, Scope(monitor_, name), link_of(trunk, params_.usual_link), false);
      port.floods = false;
      return trunk_ports_.emplace_back(&port);
    };
    Switch::Port* one = add_end(trunk.a, trunk.b);
    Switch::Port* other = add_end(trunk.b, trunk.a);
    one->peer = other;
    other->peer = one;
    one->pauses.connect(other->cable);
    other->pauses.connect(one->cable);
  }
  // Broadcasts follow the tree of the first ways toward node 0.
  for (std::uint32_t at = 0; at < switches_.size() && !topology_.nodes.empty(); ++at) {
    const std::vector<std::uint32_t>& ways = paths_.toward(0, at);
    if (ways.empty()) continue;
    Switch::Port& port = *trunk_ports_[ways.front()];
    port.floods = port.peer->floods = true;
  }
}

void SwitchGraph::attach(Uplink& uplink, Downlink& downlink) {
  const auto node = static_cast<std::uint32_t>(node_ports_.size());
  const Topology::Attachment& attachment = topology_.nodes.at(node);
  LinkParams link = uplink.cable().params();
  link.loss = attachment.loss;
  const Scope scope(monitor_, fmt::format("switch.port.{}", node), node);
  Switch::Port& port = add_port(attachment.at, scope, link, true);
  node_ports_.push_back(&port);
  port.node = &downlink;
  port.pauses.connect(uplink.cable(), port.further_hops);
  downlink.connect(port.cable);
  uplink.connect([&port](FrameRef& frame, Time first_bit, Time last_bit) {
    port.owner.receive(port, frame, first_bit, last_bit);
  });
}

Switch::Port* SwitchGraph::route(std::uint32_t at, Frame& frame) const {
  const auto bytes = frame.bytes();
  if (bytes.size() < 6) return nullptr;
  const std::size_t node = (std::size_t{bytes[4]} << 8 | bytes[5]) - 1;
  if (node >= node_ports_.size() || !std::ranges::equal(bytes.first(6), Fabric::mac_of(node)))
    return nullptr;
  if (topology_.nodes[node].at == at) return node_ports_[node];
  return trunk_ports_[next_hop(at, node, FlowKey::of(bytes))];
}

std::uint32_t SwitchGraph::next_hop(std::uint32_t at, std::size_t node, const FlowKey& key) const {
  const std::vector<std::uint32_t>& ways = paths_.toward(node, at);
  return ways.size() == 1 ? ways.front() : ways[key.hash(seed_ * kMaxSwitches + at) % ways.size()];
}

std::vector<std::string> SwitchGraph::trunks_between(std::size_t from, std::size_t to,
                                                     const FlowKey& key) const {
  std::vector<std::string> names;
  for (std::uint32_t at = topology_.nodes[from].at; at != topology_.nodes[to].at;) {
    const std::uint32_t port = next_hop(at, to, key);
    names.push_back(trunk_ports_[port]->scope.name());
    const Topology::Trunk& trunk = topology_.trunks[port / 2];
    at = port % 2 == 0 ? trunk.b : trunk.a;
  }
  return names;
}

std::vector<DirectedLink> SwitchGraph::links() const {
  std::vector<DirectedLink> all;
  const auto add = [&](std::uint32_t at, std::string to, Switch::Port& port) {
    all.push_back({topology_.switches[at], std::move(to), &port.cable, &port.all_queued});
  };
  for (std::size_t node = 0; node < node_ports_.size(); ++node)
    add(topology_.nodes[node].at, fmt::format("node.{}", node), *node_ports_[node]);
  for (std::size_t i = 0; i < topology_.trunks.size(); ++i) {
    const Topology::Trunk& trunk = topology_.trunks[i];
    add(trunk.a, topology_.switches[trunk.b], *trunk_ports_[2 * i]);
    add(trunk.b, topology_.switches[trunk.a], *trunk_ports_[2 * i + 1]);
  }
  return all;
}

std::uint64_t SwitchGraph::longest_path() const {
  return paths_.longest() + further_hops_of(params_);
}

void SwitchGraph::look_for_deadlock() {
  next_look_ = now() + kWatchdogInterval;
  for (unsigned priority = 0; priority < kPriorities && !monitor_.failure(); ++priority) {
    std::vector<std::string> queues;
    for (const Switch::Port* port : find_deadlock(trunk_ports_, priority))
      queues.push_back(fmt::format("{} ({} bytes)", port->scope.name(), port->queued[priority]));
    if (queues.empty()) continue;
    monitor_.fail({"deadlock",
                   fmt::format("PFC deadlock at priority {}: each of these queues is paused until "
                               "the next drains, and the last until the first: {}",
                               priority, fmt::join(queues, ", ")),
                   now()});
  }
}

}  // namespace pvrdma::sim
