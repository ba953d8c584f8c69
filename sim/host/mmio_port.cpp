#include "sim/host/mmio_port.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/abi/bytes.h"
#include "model/core/payload_data.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

/// A CPU's write-combining buffer makes a TLP of each cache line.
constexpr std::uint32_t kCombiningSize = 64;
constexpr Time kCompletionTimeout = 10 * kSecond;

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
      doorbell_signal_(scope.signal("pcie.doorbell", 32)) {}

Time MmioPort::send(const Payload& payload, std::uint32_t length) {
  const Time duration = payload.is_write()
                            ? lanes_.write_time(payload.get_address(), length, kCombiningSize)
                            : lanes_.request_time(1);
  const Time start = lanes_.down.reserve(now(), duration);
  const Time arrival = start + duration + lanes_.latency;
  address_signal_.span(payload.get_address(), start, arrival);
  return arrival;
}

Time MmioPort::post(std::uint64_t address, std::span<const std::uint8_t> bytes,
                    std::uint32_t carried) {
  const PayloadRef<Transaction> write = Transaction::make(tlm::TLM_WRITE_COMMAND, address, bytes);
  const std::uint32_t length = carried != 0 ? carried : write->get_data_length();
  doorbells_.add(scope_, "", "doorbell", length,
                 lanes_.write_tlps(address, length, kCombiningSize));
  const Time arrival = send(*write, length);
  doorbell_signal_.span(abi::load<std::uint32_t>(bytes), now(), arrival);
  mmio.send(*write, arrival);
  return arrival;
}

tlm::tlm_response_status MmioPort::access(tlm::tlm_command command, std::uint64_t address,
                                          std::span<std::uint8_t> bytes) {
  const PayloadRef<Transaction> request = Transaction::make(command, address, bytes);
  accesses_.add(scope_, "", "register", request->get_data_length(), 2);
  awaited_ = &*request;
  answered_ = kNever;
  mmio.send(*request, send(*request, request->get_data_length()));
  if (!run_until([this] { return answered_ != kNever; }, kCompletionTimeout)) {
    throw std::runtime_error(fmt::format("the device did not answer an access to {:#x}", address));
  }
  awaited_ = nullptr;
  std::ranges::copy(data_of(*request), bytes.begin());
  await_completion(*request, answered_);
  return request->get_response_status();
}

void MmioPort::await_completion(const Payload& payload, Time answered) {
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
  Transaction request;
  request.prepare(command, offset, bytes_in(value).first(std::min(size, 4U)));
  run_for(send(request, request.get_data_length()) - now());
  sc_core::sc_time delay;
  config.socket->b_transport(request, delay);
  await_completion(request, instant_of(delay));
  return request.is_response_ok() ? value : ~0U;
}

std::uint32_t MmioPort::read_config(std::uint32_t offset, unsigned size) {
  return access_config(tlm::TLM_READ_COMMAND, offset, 0, size);
}

void MmioPort::write_config(std::uint32_t offset, std::uint32_t value, unsigned size) {
  access_config(tlm::TLM_WRITE_COMMAND, offset, value, size);
}

}  // namespace pvrdma::sim
