#include "tb/fuzz/drivers/bare_host.h"

#include <algorithm>
#include <stdexcept>

#include "model/abi/registers.h"
#include "model/core/alarm.h"
#include "model/core/payload_data.h"

namespace pvrdma::fuzz {

BareHost::BareHost(const sc_core::sc_module_name& name, const AdapterParams& params)
    : sc_module(name), adapter("adapter", params, scope, kMac), memory_(kPages * abi::kPageSize) {
  config_.bind(adapter.config);
  mmio_.bind(adapter.mmio);
  to_adapter_.bind(adapter.ethernet_in);
  adapter.dma.bind(dma_);
  adapter.ethernet_out.bind(from_adapter_);
  adapter.intx(intx_);
  adapter.reset(reset_);
  dma_.register_nb_transport_fw(this, &BareHost::on_dma);
  from_adapter_.register_nb_transport_fw(this, &BareHost::on_frame);
  mmio_.register_nb_transport_bw(this, &BareHost::on_answer);
}

void BareHost::power_on() {
  reset_.write(true);
  run_for(kNanosecond);
  reset_.write(false);
  run_for(kMillisecond);
  if (unanswered_ != 0 || Alarm::next_due() != kNever || !adapter.dump().empty()) {
    throw std::logic_error("the adapter is not idle and empty after a reset");
  }
  accesses_.clear();
  std::ranges::fill(memory_, 0);
  for (std::uint32_t bar = 0; bar < kBars.size(); ++bar)
    write_config(0x10 + 4 * bar, static_cast<std::uint32_t>(kBars[bar]));
  write_config(4, 6);
}

BareHost::Access& BareHost::make_access(tlm::tlm_command command, std::uint64_t address,
                                        std::span<const std::uint8_t> bytes) {
  Access& access = accesses_.emplace_back();
  access.bytes.assign(bytes.begin(), bytes.end());
  access.set_command(command);
  access.set_address(address);
  access.set_data_ptr(access.bytes.data());
  access.set_data_length(static_cast<unsigned>(bytes.size()));
  return access;
}

void BareHost::access(tlm::tlm_command command, std::uint64_t address,
                      std::span<const std::uint8_t> bytes) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  if (mmio_->nb_transport_fw(make_access(command, address, bytes), phase, delay) !=
      tlm::TLM_COMPLETED)
    ++unanswered_;
}

void BareHost::write_config(std::uint32_t offset, std::uint32_t value) {
  sc_core::sc_time delay;
  config_->b_transport(make_access(tlm::TLM_WRITE_COMMAND, offset, abi::bytes_of(value)), delay);
}

void BareHost::receive(std::span<const std::uint8_t> frame) {
  sc_core::sc_time delay;
  to_adapter_->b_transport(make_access(tlm::TLM_WRITE_COMMAND, 0, frame), delay);
}

void BareHost::store_bytes(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  if (address + bytes.size() <= memory_.size()) std::ranges::copy(bytes, &memory_[address]);
}

tlm::tlm_sync_enum BareHost::on_dma(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                    sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const std::span data = data_of(payload);
  if (data.empty() || address % abi::kPageSize + data.size() > abi::kPageSize)
    throw std::logic_error("a DMA burst is empty or crosses a page");
  const bool mapped = address < memory_.size();
  if (mapped && payload.is_write()) store_bytes(address, data);
  if (mapped && payload.is_read()) std::copy_n(&memory_[address], data.size(), data.begin());
  payload.set_response_status(mapped ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  delay += sc_core::sc_time(50, sc_core::SC_NS);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum BareHost::on_frame(tlm::tlm_generic_payload& /*payload*/,
                                      tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  delay += sc_core::sc_time(100, sc_core::SC_NS);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum BareHost::on_answer(tlm::tlm_generic_payload& /*payload*/,
                                       tlm::tlm_phase& /*phase*/, sc_core::sc_time& /*delay*/) {
  --unanswered_;
  return tlm::TLM_COMPLETED;
}

}  // namespace pvrdma::fuzz
