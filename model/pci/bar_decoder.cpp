#include "model/pci/bar_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/abi/bytes.h"
#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

constexpr auto kTargetLabels = std::to_array<std::string_view>(
    {"idle", "doorbell", "msix", "register", "doorbell_read", "reset"});

/// Sets the response, and returns whether there is anything to do.
bool is_plain_access(tlm::tlm_generic_payload& payload) {
  const bool byte_enables = payload.get_byte_enable_ptr() != nullptr;
  payload.set_response_status(byte_enables ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE
                                           : tlm::TLM_OK_RESPONSE);
  return !byte_enables && payload.get_command() != tlm::TLM_IGNORE_COMMAND;
}

/// As on PCI, a read that nothing answers gives all ones.
void refuse_access(tlm::tlm_generic_payload& payload, tlm::tlm_response_status status) {
  if (payload.is_read()) std::ranges::fill(data_of(payload), 0xFF);
  payload.set_response_status(status);
}

}  // namespace

BarDecoder::BarDecoder(const sc_core::sc_module_name& name, const Scope& scope, Targets targets)
    : sc_module(name),
      scope_(scope),
      targets_(std::move(targets)),
      bus_(targets_.config.bus_settings()),
      doorbells_(scope, "mmio.doorbells"),
      target_signal_(scope.signal("mmio.target", 3, kTargetLabels)),
      offset_signal_(scope.signal("mmio.offset", 24)),
      data_signal_(scope.signal("mmio.data", 32)) {
  config.register_b_transport(this, &BarDecoder::config_transport);
  config.register_nb_transport_fw(this, &BarDecoder::config_nb_transport);
  mmio.register_b_transport(this, &BarDecoder::mmio_transport);
  mmio.register_nb_transport_fw(this, &BarDecoder::mmio_nb_transport);
  targets_.dma.configure(bus_);
}

void BarDecoder::reset() {
  targets_.config.reset();
  targets_.msix.reset();
  apply_config();
  enqueue(Access::Kind::reset, now());
}

void BarDecoder::config_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  if (!is_plain_access(payload)) return;
  const std::uint64_t offset = payload.get_address();
  if (offset >= ConfigSpace::kSize || payload.get_data_length() > ConfigSpace::kSize - offset) {
    scope_.diagnose("bad_access",
                    fmt::format("configuration access of {} bytes at {:#x} passes the end at {:#x}",
                                payload.get_data_length(), offset, ConfigSpace::kSize),
                    now());
    refuse_access(payload, tlm::TLM_ADDRESS_ERROR_RESPONSE);
  } else if (payload.is_read()) {
    targets_.config.read(static_cast<std::uint32_t>(offset), data_of(payload));
  } else {
    targets_.config.write(static_cast<std::uint32_t>(offset), data_of(payload));
    apply_config();
  }
}

tlm::tlm_sync_enum BarDecoder::config_nb_transport(tlm::tlm_generic_payload& payload,
                                                   tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) config_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

void BarDecoder::apply_config() {
  bus_ = targets_.config.bus_settings();
  targets_.dma.configure(bus_);
  targets_.interrupts.update();
  targets_.msix.send_pending();
}

void BarDecoder::mmio_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  sc_core::sc_event answered;
  if (!accept(payload, instant_of(delay), &answered)) return;
  sc_core::wait(answered);
  delay = sc_core::SC_ZERO_TIME;
}

tlm::tlm_sync_enum BarDecoder::mmio_nb_transport(tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) {
    response_ends_ = instant_of(delay);
    alarm_.ring_by(response_ends_);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  if (!accept(payload, instant_of(delay), nullptr)) return tlm::TLM_COMPLETED;
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

bool BarDecoder::accept(tlm::tlm_generic_payload& payload, Time at,
                        sc_core::sc_event* blocked_caller) {
  if (!is_plain_access(payload)) return false;
  const std::uint64_t address = payload.get_address();
  const std::span<std::uint8_t> data = data_of(payload);
  const auto* bar = std::ranges::find_if(
      bus_.own_bars, [address](const AddressRange& range) { return range.contains(address); });
  if (bar == bus_.own_bars.end()) {
    scope_.diagnose("bad_access",
                    fmt::format("address {:#x} is in no BAR, or memory decoding is off", address),
                    now());
    refuse_access(payload, tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return false;
  }
  const auto index = static_cast<unsigned>(bar - bus_.own_bars.begin());
  const auto offset = static_cast<std::uint32_t>(address - bar->base);
  if (index == abi::kUarBar && payload.is_write() && data.size() <= abi::kPageSize) {
    Access& access = enqueue(Access::Kind::doorbell, at);
    access.offset = offset;
    access.doorbell.assign(data.begin(), data.end());
    // To complete it now would be a second response beside the one that is open.
    if (response_ends_ > at && blocked_caller == nullptr) access.payload = &payload;
    return access.payload != nullptr;
  }
  const bool size_ok = data.size() == 4 || (data.size() == 8 && index == abi::kMsixBar);
  if (!size_ok || offset % data.size() != 0) {
    scope_.diagnose(
        "bad_access",
        fmt::format("access size {} at BAR{} offset {:#x}; it must be 4 bytes and aligned",
                    data.size(), index, offset),
        now());
    refuse_access(payload, tlm::TLM_BURST_ERROR_RESPONSE);
    return false;
  }
  constexpr std::array kKinds{Access::Kind::msix, Access::Kind::registers,
                              Access::Kind::doorbell_read};
  Access& access = enqueue(kKinds[index], at);
  access.offset = offset;
  access.payload = &payload;
  access.blocked_caller = blocked_caller;
  return true;
}

BarDecoder::Access& BarDecoder::enqueue(Access::Kind kind, Time at) {
  if (accesses_.empty()) alarm_.ring_by(at);
  Access& access = accesses_.recycle_back();
  access.kind = kind;
  access.at = at;
  access.payload = nullptr;
  access.blocked_caller = nullptr;
  return access;
}

void BarDecoder::serve() {
  while (!accesses_.empty() && !busy_) {
    const Access& access = accesses_.front();
    if (const Time at = std::max(access.at, response_ends_); at > now()) {
      alarm_.ring_by(at);
      return;
    }
    busy_ = true;
    target_signal_.open(static_cast<unsigned>(access.kind) + 1, now());
    offset_signal_.set(access.offset, now());
    perform(access);
  }
}

void BarDecoder::perform(const Access& access) {
  const auto answer_later = [this] {
    answer_first();
    alarm_.ring_by(now());
  };
  if (access.kind == Access::Kind::reset) {
    targets_.registers.power_on(answer_later);
    return;
  }
  if (access.kind == Access::Kind::doorbell) {
    ++doorbells_;
    data_signal_.set(abi::load<std::uint32_t>(access.doorbell), now());
    targets_.write_uar(access.offset, access.doorbell);
    answer_first();
    return;
  }
  const std::span<std::uint8_t> data = data_of(*access.payload);
  for (std::uint32_t at = 0; at < data.size(); at += 4) {
    std::uint32_t value = 0;
    if (access.payload->is_write()) {
      value = abi::load<std::uint32_t>(data.subspan(at));
      data_signal_.set(value, now());
      if (access.kind == Access::Kind::registers) {
        targets_.registers.write(access.offset, value, answer_later);
        return;
      }
      targets_.msix.write(access.offset + at, value);
      continue;
    }
    if (access.kind == Access::Kind::doorbell_read) {
      scope_.diagnose(
          "bad_access",
          fmt::format("read of BAR2 offset {:#x}; doorbells are write-only", access.offset), now());
    } else {
      value = access.kind == Access::Kind::msix ? targets_.msix.read(access.offset + at)
                                                : targets_.registers.read(access.offset);
    }
    data_signal_.set(value, now());
    std::memcpy(&data[at], &value, sizeof value);
  }
  answer_first();
}

void BarDecoder::answer_first() {
  tlm::tlm_generic_payload* payload = accesses_.front().payload;
  sc_core::sc_event* blocked_caller = accesses_.front().blocked_caller;
  accesses_.drop_front();
  busy_ = false;
  target_signal_.close(now() + kNanosecond);
  if (blocked_caller != nullptr) {
    blocked_caller->notify(sc_core::SC_ZERO_TIME);
  } else if (payload != nullptr) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = delay_until(now());
    const bool open = mmio->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED;
    response_ends_ = open ? kNever : instant_of(delay);
  }
}

}  // namespace pvrdma
