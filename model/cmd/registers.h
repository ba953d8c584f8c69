#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "model/abi/attributes.h"
#include "model/abi/registers.h"
#include "model/cmd/interrupts.h"
#include "model/core/scope.h"

namespace pvrdma {

/// What ERR holds. Software only tells zero from the rest; the numbers are Linux's errno.
enum class DeviceError : std::uint32_t {
  none = 0,
  no_resources = 12,
  bad_address = 14,
  invalid = 22,
  not_ready = 0xFFFF
};

/// The register writes that take time. One is in progress at a time.
class ControlPlane {
 public:
  using Done = std::function<void(DeviceError)>;

  virtual ~ControlPlane() = default;
  virtual void set_shared_region(std::uint64_t address, Done done) = 0;
  virtual void control(std::uint32_t value, Done done) = 0;
  virtual void execute_command(Done done) = 0;
};

/// BAR1.
class Registers {
 public:
  Registers(const Scope& scope, std::uint32_t version, abi::Mac& mac, Interrupts& interrupts,
            ControlPlane& control);

  std::uint32_t read(std::uint32_t offset);
  /// Without side effects. Nothing if the register cannot be read.
  std::optional<std::uint32_t> peek(std::uint32_t offset) const;
  /// Calls `done` once the write has taken effect, which may be at once.
  void write(std::uint32_t offset, std::uint32_t value, const std::function<void()>& done);
  /// Resets the device and then the registers.
  void power_on(const std::function<void()>& done);

 private:
  void diagnose(const char* access, std::uint32_t offset) const;

  Scope scope_;
  std::uint32_t version_;
  abi::Mac paired_mac_;
  abi::Mac& mac_;
  Interrupts& interrupts_;
  ControlPlane& control_;
  std::uint32_t dsr_low_ = 0;
  DeviceError error_ = DeviceError::not_ready;
};

}  // namespace pvrdma
