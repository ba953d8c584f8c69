#include "sim/guest/guest_system.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "model/adapter.h"
#include "sim/guest/host_bridge.h"
#include "sim/guest/pacer.h"
#include "sim/guest/shared_port.h"

namespace pvrdma::sim::guest {

struct GuestSystem::Node {
  ModelSockets::Guest sockets;
  std::unique_ptr<Adapter> adapter;
  std::unique_ptr<HostBridge> bridge;
  std::unique_ptr<SharedPort> port;
  std::unique_ptr<DeviceServer> server;

  void start_server(DeviceProtocol protocol) {
    if (!bridge) return;
    server = protocol == DeviceProtocol::proxy
                 ? make_proxy_server(*bridge, std::move(sockets.device), std::move(sockets.qtest))
                 : make_vfio_user_server(*bridge, std::move(sockets.device));
  }
};

GuestSystem::GuestSystem(ModelSockets sockets, const SystemParams& params,
                         const SliceFactory& make_slice, std::uint64_t seed, Monitor& monitor)
    : monitor_(monitor), protocol_(sockets.protocol), launcher_(std::move(sockets.launcher)) {
  std::vector<LinkParams> links(sockets.guests.size());
  for (std::uint32_t i = 0; i < links.size(); ++i) links[i] = params.node(i).link;
  fabric_ = std::make_unique<Fabric>("fabric", links, params.switches, seed, monitor);

  for (std::uint32_t i = 0; i < sockets.guests.size(); ++i) {
    Node& node = *nodes_.emplace_back(std::make_unique<Node>());
    node.sockets = std::move(sockets.guests[i]);
    const Scope scope(monitor, fmt::format("node.{}", i), i);
    const auto name = [i](const char* part) { return fmt::format("{}_{}", part, i); };
    if (node.sockets.device) {
      node.adapter =
          std::make_unique<Adapter>(name("adapter").c_str(), params.node(i).installed_adapter(),
                                    scope, Fabric::mac_of(i), make_slice);
      node.bridge = std::make_unique<HostBridge>(name("bridge").c_str(), *node.adapter);
    }
    node.port = std::make_unique<SharedPort>(
        name("port").c_str(), scope, std::move(node.sockets.netdev), node.adapter.get(), *fabric_);
  }
}

GuestSystem::~GuestSystem() = default;

void GuestSystem::run(std::uint64_t slowdown) {
  sc_core::sc_start(1, sc_core::SC_NS);
  for (const auto& node : nodes_) node->start_server(protocol_);
  posix::write_all(launcher_.get(), "ready\n", "to the launcher");

  const Pacer pacer(slowdown);
  Poller poller;
  for (bool stopped = false; !stopped;) {
    const auto sleep = pacer.run_hardware();
    if (monitor_.failure()) return;
    poller.watch(launcher_.get(), POLLIN, [&stopped] { stopped = true; });
    for (const auto& node : nodes_) {
      node->port->watch(poller);
      if (node->server) node->server->watch(poller);
    }
    const auto start = std::chrono::steady_clock::now();
    poller.wait(sleep);
    pacer.slept(std::chrono::steady_clock::now() - start);
    poller.dispatch();
  }
}

std::string GuestSystem::dump() const {
  std::string text;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i]->adapter) text += fmt::format("node.{}:\n{}", i, nodes_[i]->adapter->dump());
  }
  return text;
}

}  // namespace pvrdma::sim::guest
