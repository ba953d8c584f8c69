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
    : monitor_(monitor),
      sockets_(std::move(sockets)),
      rack_(params, static_cast<std::uint32_t>(sockets_.guests.size()), seed, make_slice, monitor,
            *this) {}

GuestSystem::~GuestSystem() = default;

bool GuestSystem::build_host(const NodeParams& /*params*/, const Scope& node) {
  nodes_.push_back(std::make_unique<Node>(Node{std::move(sockets_.guests[node.node()])}));
  return static_cast<bool>(nodes_.back()->sockets.device);
}

void GuestSystem::bind_host(const Scope& node, Adapter* adapter, Fabric& fabric) {
  Node& own = *nodes_[node.node()];
  const auto name = [&node](const char* part) { return fmt::format("{}{}", part, node.node()); };
  if (adapter != nullptr)
    own.bridge = std::make_unique<HostBridge>(name("bridge").c_str(), *adapter);
  own.port = std::make_unique<SharedPort>(name("port").c_str(), node, std::move(own.sockets.netdev),
                                          adapter, fabric);
}

void GuestSystem::run(std::uint64_t slowdown) {
  sc_core::sc_start(1, sc_core::SC_NS);
  for (const auto& node : nodes_) node->start_server(sockets_.protocol);
  posix::write_all(sockets_.launcher.get(), "ready\n", "to the launcher");

  const Pacer pacer(slowdown);
  Poller poller;
  for (bool stopped = false; !stopped;) {
    const auto sleep = pacer.run_hardware();
    if (monitor_.failure()) return;
    poller.watch(sockets_.launcher.get(), POLLIN, [&stopped] { stopped = true; });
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

}  // namespace pvrdma::sim::guest
