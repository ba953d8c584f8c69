#pragma once

#include <cstdint>
#include <memory>

#include "posix/descriptor.h"
#include "sim/guest/pci_function.h"
#include "sim/guest/poller.h"

namespace pvrdma::sim::guest {

/// How QEMU reaches a device in another process.
enum class DeviceProtocol : std::uint8_t { proxy, vfio_user };

/// Serves one PCI function to one QEMU. A message that breaks the protocol throws
/// std::runtime_error.
class DeviceServer {
 public:
  virtual ~DeviceServer() = default;
  virtual void watch(Poller& poller) = 0;
};

/// For `x-pci-proxy-dev`. It carries no MSI-X, so messages go in through QEMU's qtest socket.
std::unique_ptr<DeviceServer> make_proxy_server(PciFunction& function, posix::Descriptor device,
                                                posix::Descriptor qtest);
/// For `vfio-user-pci`, which connects to `listener`.
std::unique_ptr<DeviceServer> make_vfio_user_server(PciFunction& function,
                                                    posix::Descriptor listener);

}  // namespace pvrdma::sim::guest
