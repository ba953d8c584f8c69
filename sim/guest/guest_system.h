#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "model/slice/slice.h"
#include "posix/descriptor.h"
#include "sim/guest/device_server.h"
#include "sim/system/rack.h"

namespace pvrdma::sim::guest {

/// The model's ends of the sockets to the guests' QEMUs and to their launcher.
struct ModelSockets {
  struct Guest {
    posix::Descriptor netdev;
    posix::Descriptor device;  ///< For vfio-user a listener. None for a guest without an adapter.
    posix::Descriptor qtest;
  };
  DeviceProtocol protocol = DeviceProtocol::proxy;
  std::vector<Guest> guests;
  posix::Descriptor launcher;  ///< The model sends a line when it is ready, and gets one to stop.
};

/// The adapters and the fabric, with a guest in the place of each modelled host.
class GuestSystem final : private HostBuilder {
 public:
  GuestSystem(ModelSockets sockets, const SystemParams& params, const SliceFactory& make_slice,
              std::uint64_t seed, Monitor& monitor);
  ~GuestSystem();

  /// Serves the guests until the launcher says stop or the monitor has a failure.
  void run(std::uint64_t slowdown);
  /// The QPs of every adapter.
  std::string dump() const { return rack_.dump(); }

 private:
  struct Node;

  bool build_host(const NodeParams& params, const Scope& node) override;
  void bind_host(const Scope& node, Adapter* adapter, Fabric& fabric) override;

  Monitor& monitor_;
  ModelSockets sockets_;
  std::vector<std::unique_ptr<Node>> nodes_;
  Rack rack_;
};

}  // namespace pvrdma::sim::guest
