#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/abi/bytes.h"
#include "model/abi/commands.h"
#include "model/abi/registers.h"
#include "model/abi/shared_region.h"
#include "sim/host/cpu.h"
#include "sim/host/interrupts.h"
#include "sim/host/machine.h"
#include "sim/host/mutex.h"
#include "sim/host/pci_function.h"
#include "sim/host/verbs_types.h"

namespace pvrdma::sim {

/// The device refused a command or failed a check of the probe.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ProbeOptions {
  bool msix = true;  ///< Without it, commands use INTx and no other interrupt is served.
  bool gsi = true;   ///< Builds QP1 and posts its receives, as the RDMA core does.
  std::uint32_t driver_version = abi::kQpHandleVersion;
};

/// The kernel half of the driver. Whatever talks to the device blocks, as in stepping.h.
class Driver {
 public:
  struct Reply {
    std::uint32_t err = 0;  ///< The ERR register; zero is success.
    std::array<std::uint8_t, abi::kResponseSlotSize> response{};
    std::string refusal;  ///< The device's diagnostic, since ERR does not say which field was bad.
  };

  Driver(Machine& machine, const abi::Mac& mac);

  /// Enumerates, hands over the shared region, activates, and binds two GIDs. Throws DeviceError.
  void probe(const ProbeOptions& options = {});
  /// Masks interrupts and resets the device. Objects that still exist become inert.
  void remove();
  /// Makes them inert without a word to the device, after it was reset or when a run is over.
  void abandon() { ++generation_; }
  /// Changes whenever the device's objects are gone.
  std::uint32_t generation() const { return generation_; }

  /// Runs whatever is in `request`. Throws DeviceError only if a due interrupt never comes.
  Reply raw_command(std::span<const std::uint8_t> request);
  template <typename Request>
  Reply try_command(abi::Command code, Request request) {
    request.hdr.cmd = code;
    return raw_command(abi::bytes_of(request));
  }
  /// Throws DeviceError if it fails.
  template <typename Response = abi::RespHeader, typename Request>
  Response command(abi::Command code, const Request& request) {
    const Reply reply = try_command(code, request);
    check(code, reply);
    return abi::load<Response>(reply.response);
  }

  /// Throws DeviceError, in the form of the device's own refusals.
  [[noreturn]] void refuse(abi::Command code, std::string_view reason) const;
  /// For a size that the caller asked for, before it is rounded up or memory is taken for it.
  /// `source` names what sets the limit.
  void check_limit(abi::Command code, std::string_view field, std::uint64_t value,
                   std::uint64_t limit, std::string_view source) const;

  std::uint32_t read(abi::Register reg) { return machine_.port.read(address_of(reg)); }
  void write(abi::Register reg, std::uint32_t value) {
    machine_.port.write(address_of(reg), value);
  }
  /// Returns ERR.
  std::uint32_t control(abi::Control control);

  abi::PortAttr query_port();
  void bind_gid(std::uint32_t index, const abi::Gid& gid);
  void unbind_gid(std::uint32_t index);
  const abi::Gid& gid(std::uint32_t index) const;
  const abi::Mac& mac() const { return mac_; }

  std::uint32_t take_uar_page();
  void return_uar_page(std::uint32_t page) { uar_in_use_.at(page) = false; }
  std::uint64_t uar_address(std::uint32_t page) const {
    return pci_.bar(abi::kUarBar).base + std::uint64_t{page} * abi::kPageSize;
  }

  /// The lesser of the device's and the driver's.
  std::uint32_t version() const { return version_; }
  const abi::DeviceCaps& caps() const { return caps_; }
  /// `option` is one of abi/options.h.
  bool offers(std::uint32_t option) const { return (caps_.device_cap_flags2 & option) != 0; }
  std::uint32_t active_mtu() const { return active_mtu_; }

  Machine& machine() { return machine_; }
  PciFunction& pci() { return pci_; }
  Interrupts& interrupts() { return interrupts_; }
  /// For objects that are given no core of their own.
  Cpu& cpu() { return cpu_; }
  Buffer& shared_region() { return shared_region_; }

 private:
  std::uint64_t address_of(abi::Register reg) const {
    return pci_.bar(abi::kRegisterBar).base + static_cast<std::uint32_t>(reg);
  }
  void check(abi::Command code, const Reply& reply) const;
  void share_region(std::uint32_t driver_version);
  void register_port();
  bool await_response(std::uint64_t handled_before);

  Machine& machine_;
  abi::Mac mac_;
  PciFunction pci_{machine_};
  Interrupts interrupts_{machine_};
  Cpu cpu_{machine_};
  Buffer shared_region_{machine_.memory, abi::kPageSize};
  Mutex command_mutex_;
  Buffer command_slot_{machine_.memory, abi::kPageSize};
  Buffer response_slot_{machine_.memory, abi::kPageSize};
  abi::DeviceCaps caps_{};
  std::vector<abi::Gid> gids_;
  std::vector<bool> uar_in_use_;
  std::uint32_t version_ = 0;
  std::uint32_t active_mtu_ = 0;
  std::uint32_t generation_ = 0;
  bool msix_ = false;
};

}  // namespace pvrdma::sim
