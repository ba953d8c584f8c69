#include "sim/host/mmio_port.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/abi/bytes.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

/// A CPU's write-combining buffer makes a TLP of each cache line.
constexpr std::uint32_t kCombiningSize = 64;
constexpr Time kCompletionTimeout = 10 * kSecond;

void prepare_access(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                    std::uint64_t address, std::span<const std::uint8_t> bytes) {
  payload.set_command(command);
  payload.set_address(address);
  // TLM has no const payload; a target does not change the data of a write.
  payload.set_data_ptr(const_cast<std::uint8_t*>(bytes.data()));
  payload.set_data_length(static_cast<unsigned>(bytes.size()));
  payload.set_streaming_width(static_cast<unsigned>(bytes.size()));
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

std::span<std::uint8_t> bytes_in(std::uint32_t& word) {
  return {reinterpret_cast<std::uint8_t*>(&word), sizeof word};
}

}  // namespace

MmioPort::MmioPort(const sc_core::sc_module_name& name, const Scope& scope, PcieLanes& lanes,
                   const DmaTarget& dma)
    : sc_module(name),
      scope_(scope),
      lanes_(lanes),
      dma_(dma),
      address_signal_(scope.signal("pcie.mmio_address", 40)),
      doorbell_signal_(scope.signal("pcie.doorbell", 32)) {
  config.bind(*this);
  mmio.bind(*this);
}

Time MmioPort::send(const tlm::tlm_generic_payload& payload) {
  const Time duration =
      payload.is_write()
          ? lanes_.write_time(payload.get_address(), payload.get_data_length(), kCombiningSize)
          : lanes_.request_time(1);
  const Time start = lanes_.down.reserve(now(), duration);
  const Time arrival = start + duration + lanes_.latency;
  address_signal_.span(payload.get_address(), start, arrival);
  return arrival;
}

Time MmioPort::post(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  prepare_access(posted_, tlm::TLM_WRITE_COMMAND, address, bytes);
  doorbells_.add(scope_, "", "doorbell", posted_.get_data_length());
  const Time arrival = send(posted_);
  doorbell_signal_.span(abi::load<std::uint32_t>(bytes), now(), arrival);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = delay_until(arrival);
  if (mmio->nb_transport_fw(posted_, phase, delay) != tlm::TLM_COMPLETED) {
    throw std::logic_error(fmt::format("{:#x} does not take posted writes", address));
  }
  return arrival;
}

tlm::tlm_response_status MmioPort::access(tlm::tlm_command command, std::uint64_t address,
                                          std::span<std::uint8_t> bytes) {
  prepare_access(waiting_, command, address, bytes);
  accesses_.add(scope_, "", "register", waiting_.get_data_length());
  answered_ = kNever;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = delay_until(send(waiting_));
  const tlm::tlm_sync_enum status = mmio->nb_transport_fw(waiting_, phase, delay);
  if (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP) answered_ = instant_of(delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
    phase = tlm::END_RESP;
    mmio->nb_transport_fw(waiting_, phase, delay);
  }
  if (!run_until([this] { return answered_ != kNever; }, kCompletionTimeout)) {
    throw std::runtime_error(fmt::format("the device did not answer an access to {:#x}", address));
  }
  await_completion(waiting_, answered_);
  return waiting_.get_response_status();
}

tlm::tlm_sync_enum MmioPort::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  answered_ = instant_of(delay);
  return tlm::TLM_COMPLETED;
}

void MmioPort::await_completion(const tlm::tlm_generic_payload& payload, Time answered) {
  run_for(std::max(answered, now()) - now());
  const Time duration =
      lanes_.completion_time(0, payload.is_read() ? payload.get_data_length() : 0, kMaxDmaBurst);
  const Time arrival = lanes_.up.reserve(now(), duration) + duration + lanes_.latency;
  run_for(std::max(arrival, dma_.writes_visible()) - now());
}

std::uint32_t MmioPort::read(std::uint64_t address) {
  std::uint32_t value = 0;
  const bool ok = access(tlm::TLM_READ_COMMAND, address, bytes_in(value)) == tlm::TLM_OK_RESPONSE;
  return ok ? value : ~0U;
}

void MmioPort::write(std::uint64_t address, std::uint32_t value) {
  access(tlm::TLM_WRITE_COMMAND, address, bytes_in(value));
}

std::uint32_t MmioPort::access_config(tlm::tlm_command command, std::uint32_t offset,
                                      std::uint32_t value, unsigned size) {
  prepare_access(waiting_, command, offset, bytes_in(value).first(std::min(size, 4U)));
  run_for(send(waiting_) - now());
  sc_core::sc_time delay;
  config->b_transport(waiting_, delay);
  await_completion(waiting_, instant_of(delay));
  return waiting_.is_response_ok() ? value : ~0U;
}

std::uint32_t MmioPort::read_config(std::uint32_t offset, unsigned size) {
  return access_config(tlm::TLM_READ_COMMAND, offset, 0, size);
}

void MmioPort::write_config(std::uint32_t offset, std::uint32_t value, unsigned size) {
  access_config(tlm::TLM_WRITE_COMMAND, offset, value, size);
}

}  // namespace pvrdma::sim
