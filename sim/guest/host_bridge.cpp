#include "sim/guest/host_bridge.h"

#include <fmt/format.h>

#include <span>
#include <stdexcept>

#include "model/abi/bytes.h"
#include "model/core/payload_data.h"
#include "sim/guest/pacer.h"

namespace pvrdma::sim::guest {

HostBridge::HostBridge(const sc_core::sc_module_name& name, Adapter& adapter) : sc_module(name) {
  config_.register_nb_transport_bw(this, &HostBridge::on_response);
  mmio_.register_nb_transport_bw(this, &HostBridge::on_response);
  dma_.register_nb_transport_fw(this, &HostBridge::on_dma);
  config_.bind(adapter.config);
  mmio_.bind(adapter.mmio);
  adapter.dma.bind(dma_);
  adapter.intx.bind(intx_);
  adapter.reset.bind(reset_);
}

std::uint64_t HostBridge::read(Space space, std::uint64_t address, unsigned size) {
  return access(tlm::TLM_READ_COMMAND, space, address, size, 0);
}

void HostBridge::write(Space space, std::uint64_t address, unsigned size, std::uint64_t value) {
  access(tlm::TLM_WRITE_COMMAND, space, address, size, value);
}

void HostBridge::reset() {
  for (const bool level : {true, false}) {
    reset_.write(level);
    sc_core::sc_start(1, sc_core::SC_US);
  }
}

std::uint64_t HostBridge::access(tlm::tlm_command command, Space space, std::uint64_t address,
                                 unsigned size, std::uint64_t value) {
  payload_.set_command(command);
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<std::uint8_t*>(&value));
  payload_.set_data_length(size);
  payload_.set_streaming_width(size);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

  auto& socket = space == Space::config ? config_ : mmio_;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  answered_ = socket->nb_transport_fw(payload_, phase, delay) == tlm::TLM_COMPLETED;
  while (!answered_) {
    if (!run_next_alarm()) {
      throw std::runtime_error(
          fmt::format("the adapter never answered an access to {:#x}", address));
    }
  }
  payload_.set_data_ptr(nullptr);
  return value;
}

tlm::tlm_sync_enum HostBridge::on_response(tlm::tlm_generic_payload& /*payload*/,
                                           tlm::tlm_phase& phase, sc_core::sc_time& /*delay*/) {
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  answered_ = true;
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum HostBridge::on_dma(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                      sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
  payload.set_response_status(perform_dma(payload) ? tlm::TLM_OK_RESPONSE
                                                   : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  // Nominal, so that the waves show each transfer and keep cause before effect.
  delay += sc_core::sc_time(100, sc_core::SC_NS);
  return tlm::TLM_COMPLETED;
}

bool HostBridge::perform_dma(const tlm::tlm_generic_payload& payload) {
  const std::uint64_t address = payload.get_address();
  const std::span bytes = data_of(payload);
  if (payload.is_read()) return memory.read(address, bytes);
  if (!payload.is_write()) return true;
  if (address - kMessageWindow >= kMessageWindowSize) return memory.write(address, bytes);
  if (on_message) on_message(address, abi::load<std::uint32_t>(bytes));
  return true;
}

}  // namespace pvrdma::sim::guest
