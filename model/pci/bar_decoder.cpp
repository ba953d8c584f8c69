#include "model/pci/bar_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

constexpr auto kTargetLabels =
    std::to_array<std::string_view>({"idle", "doorbell", "msix", "register", "doorbell_read"});

}  // namespace

BarDecoder::BarDecoder(const sc_core::sc_module_name& name, const Scope& scope, Time command_time)
    : sc_module(name),
      mmio(
          "mmio",
          [this](Payload& payload, Time at) {
            on_request(payload, at);
            return at;
          },
          [this](Payload& payload) { return debug(payload); }),
      scope_(scope),
      watchdog_(scope, command_time, [this] { fail_blocked_callers(); }),
      doorbells_(scope, "mmio.doorbells"),
      target_signal_(scope.signal("mmio.target", 3, kTargetLabels)),
      offset_signal_(scope.signal("mmio.offset", 24)),
      data_signal_(scope.signal("mmio.data", 32)) {
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

InitiatorPort BarDecoder::bar_port(const char* name) {
  return InitiatorPort(name, [this](Payload& /*copy*/, Time at) { on_response(at); });
}

InitiatorPort& BarDecoder::port_of(unsigned bar) { return *std::array{&bar0, &bar1, &bar2}[bar]; }

std::optional<BarDecoder::Route> BarDecoder::decode(std::uint64_t address) const {
  for (unsigned bar = 0; bar < bars_.size(); ++bar) {
    if (bars_[bar].contains(address)) return Route{bar, address - bars_[bar].base};
  }
  return std::nullopt;
}

void BarDecoder::on_request(Payload& payload, Time at) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND)
    return mmio.respond(payload, tlm::TLM_OK_RESPONSE, at);
  const std::optional<Route> route = decode(payload.get_address());
  if (!route) {
    scope_.diagnose(
        "bad_access",
        fmt::format("address {:#x} is in no BAR, or memory decoding is off", payload.get_address()),
        now());
    return refuse(payload, tlm::TLM_ADDRESS_ERROR_RESPONSE, at);
  }
  const unsigned size = payload.get_data_length();
  const bool posted = route->bar == abi::kUarBar && payload.is_write() && size <= abi::kPageSize;
  const bool size_ok = size == 4 || (size == 8 && route->bar == abi::kMsixBar);
  if (!posted && (!size_ok || route->offset % size != 0)) {
    scope_.diagnose(
        "bad_access",
        fmt::format("access size {} at BAR{} offset {:#x}; it must be 4 bytes and aligned", size,
                    route->bar, route->offset),
        now());
    return refuse(payload, tlm::TLM_BURST_ERROR_RESPONSE, at);
  }

  const bool blocking = !posted && mmio.is_blocking();
  if (accesses_.empty()) alarm_.ring_by(at);
  accesses_.push({Transaction::make(payload.get_command(), route->offset, data_of(payload)),
                  posted ? nullptr : &payload, at, static_cast<std::uint8_t>(route->bar),
                  blocking});
  if (posted) mmio.respond(payload, tlm::TLM_OK_RESPONSE, at);
  if (blocking) watchdog_.begin_wait(at);
}

// As on PCI, a read that nothing answers gives all ones.
void BarDecoder::refuse(Payload& payload, tlm::tlm_response_status status, Time at) {
  if (payload.is_read()) std::ranges::fill(data_of(payload), 0xFF);
  mmio.respond(payload, status, at);
}

unsigned BarDecoder::debug(Payload& payload) {
  const std::optional<Route> route = decode(payload.get_address());
  if (!route) return 0;
  const std::uint64_t size =
      std::min<std::uint64_t>(payload.get_data_length(), bars_[route->bar].size - route->offset);
  Transaction copy;
  copy.prepare(payload.get_command(), route->offset, data_of(payload).first(size));
  return port_of(route->bar).socket->transport_dbg(copy);
}

void BarDecoder::serve() {
  serving_ = true;
  while (!accesses_.empty() && !busy_) {
    const Access& access = accesses_.front();
    if (const Time at = std::max(access.at, free_at_); at > now()) {
      alarm_.ring_by(at);
      break;
    }
    if (access.dropped) {
      accesses_.pop();
      continue;
    }
    Transaction& copy = *access.copy;
    const bool is_doorbell = access.bar == abi::kUarBar && copy.is_write();
    if (is_doorbell) ++doorbells_;
    target_signal_.open(is_doorbell ? 1 : access.bar + 2, now());
    offset_signal_.set(copy.get_address(), now());
    if (copy.is_write()) data_signal_.set(abi::load<std::uint32_t>(data_of(copy)), now());
    busy_ = true;
    port_of(access.bar).send(copy, now());
  }
  serving_ = false;
}

void BarDecoder::on_response(Time at) {
  const Access access = accesses_.pop();
  busy_ = false;
  free_at_ = at;
  if (!serving_) alarm_.ring_by(at);
  target_signal_.close(at + kNanosecond);
  if (access.original == nullptr) return;
  if (access.copy->is_read()) {
    std::ranges::copy(data_of(*access.copy), access.original->get_data_ptr());
    data_signal_.set(abi::load<std::uint32_t>(data_of(*access.copy)), at);
  }
  if (access.blocking) watchdog_.end_wait();
  mmio.respond(*access.original, access.copy->get_response_status(), at);
}

void BarDecoder::fail_blocked_callers() {
  for (std::size_t i = 0; i < accesses_.size(); ++i) {
    if (!std::exchange(accesses_[i].blocking, false)) continue;
    watchdog_.end_wait();
    refuse(*std::exchange(accesses_[i].original, nullptr), tlm::TLM_GENERIC_ERROR_RESPONSE, now());
  }
}

void BarDecoder::on_reset() {
  for (std::size_t i = 0; i < accesses_.size(); ++i)
    accesses_[i].dropped = accesses_[i].original == nullptr;
}

}  // namespace pvrdma
