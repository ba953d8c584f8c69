#include "model/cmd/registers.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/abi/bytes.h"

namespace pvrdma {

Registers::Registers(const Scope& scope, std::uint32_t version, abi::Mac& mac,
                     Interrupts& interrupts, ControlPlane& control)
    : scope_(scope),
      version_(version),
      paired_mac_(mac),
      mac_(mac),
      interrupts_(interrupts),
      control_(control) {}

std::uint32_t Registers::read(std::uint32_t offset) {
  if (static_cast<abi::Register>(offset) == abi::Register::icr) return interrupts_.take_cause();
  const std::optional<std::uint32_t> value = peek(offset);
  if (!value) diagnose("readable", offset);
  return value.value_or(0);
}

std::optional<std::uint32_t> Registers::peek(std::uint32_t offset) const {
  switch (static_cast<abi::Register>(offset)) {
    case abi::Register::version: return version_;
    case abi::Register::err: return static_cast<std::uint32_t>(error_);
    case abi::Register::icr: return interrupts_.cause();
    case abi::Register::imr: return interrupts_.mask();
    case abi::Register::mac_low: return abi::load<std::uint32_t>(mac_);
    case abi::Register::mac_high: return abi::load<std::uint16_t>(std::span(mac_).subspan(4));
    default: return std::nullopt;
  }
}

void Registers::write(std::uint32_t offset, std::uint32_t value,
                      const std::function<void()>& done) {
  const auto record = [this, done](DeviceError error) {
    error_ = error;
    done();
  };
  switch (static_cast<abi::Register>(offset)) {
    case abi::Register::dsr_high:
      control_.set_shared_region(std::uint64_t{value} << 32 | dsr_low_, record);
      return;
    case abi::Register::ctl: control_.control(value, record); return;
    case abi::Register::request:
      if (value == 0) {
        control_.execute_command(record);
        return;
      }
      scope_.diagnose("bad_register", fmt::format("REQUEST is {}; it must be 0", value), now());
      error_ = DeviceError::invalid;
      break;
    case abi::Register::dsr_low: dsr_low_ = value; break;
    case abi::Register::imr: interrupts_.set_mask(value); break;
    case abi::Register::mac_low: std::ranges::copy(abi::bytes_of(value), mac_.begin()); break;
    case abi::Register::mac_high:
      std::ranges::copy(abi::bytes_of(value).first(2), mac_.begin() + 4);
      break;
    default: diagnose("writable", offset);
  }
  done();
}

void Registers::power_on(const std::function<void()>& done) {
  control_.control(static_cast<std::uint32_t>(abi::Control::reset), [this, done](DeviceError) {
    mac_ = paired_mac_;
    dsr_low_ = 0;
    error_ = DeviceError::not_ready;
    done();
  });
}

void Registers::diagnose(const char* access, std::uint32_t offset) const {
  scope_.diagnose(
      "bad_register",
      fmt::format("BAR1 offset {:#x} is not a {} register; the last is at 0x24", offset, access),
      now());
}

}  // namespace pvrdma
