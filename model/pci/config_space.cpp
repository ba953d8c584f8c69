#include "model/pci/config_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

bool is_in_config_space(const Payload& payload) {
  const std::uint64_t offset = payload.get_address();
  return offset < ConfigRegisters::kSize &&
         payload.get_data_length() <= ConfigRegisters::kSize - offset;
}

}  // namespace

ConfigSpace::ConfigSpace(const sc_core::sc_module_name& name, const Scope& scope,
                         const ConfigRegisters& registers)
    : sc_module(name),
      config(
          "config",
          [this](Payload& payload, Time at) {
            config.respond(payload, access(payload), at);
            return at;
          },
          [this](Payload& payload) { return debug(payload); }),
      scope_(scope),
      registers_(registers),
      intx_signal_(scope.signal("interrupt.intx", 1)) {
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

tlm::tlm_response_status ConfigSpace::access(Payload& payload) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
  if (!is_in_config_space(payload)) {
    scope_.diagnose(
        "bad_access",
        fmt::format("configuration access of {} bytes at {:#x} passes the end at {:#x}",
                    payload.get_data_length(), payload.get_address(), ConfigRegisters::kSize),
        now());
    if (payload.is_read()) std::ranges::fill(data_of(payload), 0xFF);
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  const auto offset = static_cast<std::uint32_t>(payload.get_address());
  if (payload.is_read()) {
    registers_.read(offset, data_of(payload));
  } else {
    registers_.write(offset, data_of(payload));
    settings.write(registers_.settings());
  }
  return tlm::TLM_OK_RESPONSE;
}

unsigned ConfigSpace::debug(Payload& payload) const {
  if (!payload.is_read() || payload.get_address() >= ConfigRegisters::kSize) return 0;
  const auto offset = static_cast<std::uint32_t>(payload.get_address());
  const unsigned size = std::min(payload.get_data_length(), ConfigRegisters::kSize - offset);
  registers_.read(offset, data_of(payload).first(size));
  return size;
}

void ConfigSpace::write(const bool& interrupt_pending) {
  registers_.set_interrupt_status(interrupt_pending);
  const bool level = interrupt_pending && !registers_.intx_disabled();
  if (std::exchange(intx_level_, level) != level) intx_changes_.push(now(), level);
  intx_signal_.set(level, now());
}

void ConfigSpace::on_reset() {
  registers_.reset();
  settings.write(registers_.settings());
}

}  // namespace pvrdma
