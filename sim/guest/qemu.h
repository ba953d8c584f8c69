#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/guest/device_server.h"

namespace pvrdma::sim::guest {

struct Qemu {
  std::filesystem::path program;
  DeviceProtocol protocol = DeviceProtocol::proxy;

  /// Asks the program what it offers. Throws InputError if that is not enough.
  static Qemu find(const std::string& name);
};

/// In the folder in which a guest's QEMU runs.
inline constexpr const char* kShareFolder = "share";
inline constexpr const char* kVfioSocket = "vfio";

/// One virtual machine. The numbers are descriptors that QEMU inherits, or -1.
struct VirtualMachine {
  struct Port {
    std::string name;
    int socket = -1;
    bool is_terminal = false;
  };

  std::uint32_t index = 0;
  std::filesystem::path image;
  bool has_adapter = true;
  int netdev = -1;
  int device = -1;
  int qtest = -1;
  std::vector<Port> ports;
};

/// The kernel's console goes to QEMU's standard output.
std::vector<std::string> command_for(const Qemu& qemu, const VirtualMachine& machine);

}  // namespace pvrdma::sim::guest
