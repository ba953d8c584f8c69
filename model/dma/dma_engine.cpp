#include "model/dma/dma_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pvrdma {
namespace {

using State = EngineRecord::State;

/// Read requests are tiny and go first, but not so often that writes starve.
constexpr unsigned kMaxReadsInARow = 8;

std::string describe_access(DmaAccess access) {
  return fmt::format("{} {} of {} bytes at {:#x}",
                     kDmaPurposeNames[static_cast<std::size_t>(access.tag->purpose)],
                     access.payload->is_write() ? "write" : "read",
                     access.payload->get_data_length(), access.payload->get_address());
}

/// The request of a user's module may come without one.
DmaTag& tag_of(Payload& payload) {
  DmaTag* tag = dma_tag_of(payload);
  if (tag == nullptr) [[unlikely]]
    payload.set_auto_extension(tag = new DmaTag);
  return *tag;
}

Location location_of(const Payload& payload, const RegionTag& region) {
  return {payload.get_address(), region.directory, region.region, region.page_shift};
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params,
                     const Scope& scope)
    : sc_module(name),
      host(
          "host", [this](Payload& payload, Time at) { on_response(payload, at); },
          [this] { issue_alarm_.ring_by(now()); }),
      tlb(params, scope,
          [this](DmaAccess access, std::optional<std::uint64_t> address) {
            on_translated(access, address);
          }),
      target_is_ordered_(params.ordered_target),
      read_latency_(params.read_latency),
      request_interval_(params.request_interval),
      issue_window_(params.issue_window),
      copy_time_(static_cast<double>(params.copy_rate)),
      read_count_(scope, "dma.reads"),
      write_count_(scope, "dma.writes"),
      issue_slot_(scope, "dma.issue"),
      arrivals_([this](auto request) { on_request(*request.first, *request.second); }),
      landing_([this](DmaAccess write) {
        write_in_flight_ = false;
        answer(write, now());
        issue();
      }),
      scope_(scope),
      reading_(scope.signal("dma.read", 4, kDmaPurposeNames)),
      writing_(scope.signal("dma.write", 4, kDmaPurposeNames)),
      address_(scope.signal("dma.address", 64)),
      reads_in_flight_(scope.signal("dma.reads_in_flight", 16)) {
  if (params.key_entries != 0) {
    keys_ = std::make_unique<KeyCache>(
        params, scope, [this](DmaAccess read) { fetch_key(read); },
        [this](DmaAccess access) { on_key(access); });
  }
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

TargetPort DmaEngine::client_port(const char* name, TargetPort& self) {
  return {name,
          [this, &self](Payload& payload, Time at) {
            if (at <= now() && arrivals_.empty()) [[likely]] {
              on_request(self, payload);
            } else {
              arrivals_.push(at, {&self, &payload});
            }
            return at;
          },
          [this](Payload& payload) {
            const auto* region = payload.get_extension<RegionTag>();
            return region != nullptr && region->region != 0 ? 0
                                                            : host.socket->transport_dbg(payload);
          }};
}

void DmaEngine::write(const PciSettings& settings) {
  pci_ = settings;
  was_bus_master_ |= settings.bus_master;
}

void DmaEngine::on_reset() {
  ++resets_;
  was_bus_master_ = false;
}

inline void DmaEngine::on_request(TargetPort& client, Payload& payload) {
  DmaTag& tag = tag_of(payload);
  const std::uint64_t offset = payload.get_address();
  if (tag.ordering.resumes) [[unlikely]] {
    --halts_;
    issue_alarm_.ring_by(now());
    return client.respond(payload, tlm::TLM_OK_RESPONSE, now());
  }
  if (offset % kMaxDmaBurst + payload.get_data_length() > kMaxDmaBurst) [[unlikely]]
    return client.respond(payload, tlm::TLM_BURST_ERROR_RESPONSE, now());

  const DmaAccess access{&payload, &tag};
  tag.engine = {State::ready, resets_, now(), &client};
  tag.ordering.queued = true;
  // A write keeps its place in the queue while its page is looked for.
  if (payload.is_write()) ordered_.push(access);
  if (const auto* region = payload.get_extension<RegionTag>();
      region != nullptr && region->region != 0) {
    const Location location = location_of(payload, *region);
    tag.engine.state = State::translating;
    if (keys_ && !keys_->has_key(location.region, access)) return;
    const std::uint64_t address = tlb.look_up(location);
    if (address == 0) return tlb.translate(location, access);
    tag.engine.state = State::ready;
    payload.set_address(address);
  }
  tag.ordering.translated = true;
  if (!payload.is_write()) enqueue_read(access);
  issue();
}

void DmaEngine::fetch_key(DmaAccess read) {
  read.tag->engine = {State::ready, resets_, now()};
  reads_.push(read);
  issue();
}

void DmaEngine::on_key(DmaAccess access) {
  const Location location =
      location_of(*access.payload, *access.payload->get_extension<RegionTag>());
  const std::uint64_t address = tlb.look_up(location);
  if (address == 0) return tlb.translate(location, access);
  on_translated(access, address);
}

void DmaEngine::on_translated(DmaAccess access, std::optional<std::uint64_t> address) {
  DmaTag& tag = *access.tag;
  tag.engine.state = address ? State::ready : State::failed;
  access.payload->set_address(address.value_or(0));
  tag.engine.ready_at = tag.walked = now();
  // The ACK waits for it too, so it is on both branches.
  scope_.milestone(tag.operation.on(Branch::trunk), Stage::page_walk, now());
  if (!access.payload->is_write()) enqueue_read(access);
  issue();
}

inline void DmaEngine::enqueue_read(DmaAccess access) {
  // Earlier writes may be waiting for the very walk that a walker's read is part of.
  const bool passes =
      access.tag->ordering.passes_writes || access.tag->engine.client == &from_walker;
  (passes ? reads_ : ordered_).push(access);
}

inline Fifo<DmaAccess>* DmaEngine::next_queue() {
  const bool ordered_ready = !ordered_.empty() && !write_in_flight_ &&
                             ordered_.front().tag->engine.state != State::translating;
  if (!reads_.empty() && (!ordered_ready || reads_in_a_row_ < kMaxReadsInARow)) return &reads_;
  return ordered_ready ? &ordered_ : nullptr;
}

void DmaEngine::issue() {
  if (std::exchange(issuing_, true)) return;
  const Time current = now();
  while (host.is_ready() && halts_ == 0) {
    Fifo<DmaAccess>* queue = next_queue();
    if (queue == nullptr) break;
    const Time free_at = std::max(host.request_ended(), issue_slot_.free_at());
    if (free_at > current + issue_window_) {
      issue_alarm_.ring_by(free_at - issue_window_);
      break;
    }
    reads_in_a_row_ = queue == &reads_ ? reads_in_a_row_ + 1 : 0;
    const DmaAccess access = queue->pop();
    if (is_allowed(access)) {
      send(access, issue_slot_.reserve(std::max(current, free_at), request_interval_));
    } else {
      access.payload->set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      answer(access, current);
    }
  }
  issuing_ = false;
}

inline bool DmaEngine::is_allowed(DmaAccess access) const {
  const DmaTag& tag = *access.tag;
  if (tag.engine.state == State::failed || tag.ordering.cancelled || tag.engine.resets != resets_)
    return false;
  if (!pci_.bus_master) [[unlikely]] {
    // After a reset only a command can be the driver's doing; the rest is work that was under way.
    if (!reset.read() && (was_bus_master_ || tag.purpose == DmaPurpose::command)) {
      scope_.diagnose("bus_master_off",
                      describe_access(access) + " needs the bus master bit of the command register",
                      now());
    }
    return false;
  }
  const auto holds_it = [&access](const AddressRange& bar) {
    return bar.contains(access.payload->get_address());
  };
  if (std::ranges::any_of(pci_.bars, holds_it) &&
      access.payload->get_command() != tlm::TLM_IGNORE_COMMAND) [[unlikely]] {
    scope_.diagnose("dma_to_own_bar", describe_access(access) + " is inside the device's own BARs",
                    now());
    return false;
  }
  return true;
}

inline void DmaEngine::send(DmaAccess access, Time at) {
  DmaTag& tag = *access.tag;
  tag.max_read_request = pci_.max_read_request;
  tag.wait = at - std::exchange(tag.engine.ready_at, at);
  issue_slot_.add_wait(tag.wait);
  address_.set(access.payload->get_address(), at);
  if (access.payload->is_write()) {
    ++write_count_;
    writing_.open(tag.purpose, at);
    write_in_flight_ = !target_is_ordered_;
    if (!tag.ordering.amendment.empty()) [[unlikely]]
      return send_amended(access, at);
  } else {
    ++read_count_;
    reading_.open(tag.purpose, at);
    reads_in_flight_.add(1, at);
  }
  host.send(*access.payload, at);
}

void DmaEngine::send_amended(DmaAccess access, Time at) {
  const PayloadRef<Transaction> copy = Transaction::make(
      tlm::TLM_WRITE_COMMAND, access.payload->get_address(), access.tag->ordering.amendment);
  DmaTag& tag = tag_of(*copy);
  tag.copy_from(*access.tag);
  tag.engine.original = access.payload;
  host.send(*copy, at);
}

inline void DmaEngine::on_response(Payload& payload, Time at) {
  DmaAccess access{&payload, &tag_of(payload)};
  if (Payload* original = access.tag->engine.original) [[unlikely]] {
    original->set_response_status(payload.get_response_status());
    access = {original, &tag_of(*original)};
  }
  if (!payload.is_response_ok() && payload.get_command() != tlm::TLM_IGNORE_COMMAND) [[unlikely]] {
    scope_.diagnose(
        "dma_error",
        fmt::format("{} got {}", describe_access(access), payload.get_response_string()), now());
  }
  if (payload.is_write()) {
    writing_.close(std::max(at, access.tag->engine.ready_at + kNanosecond));
    if (!target_is_ordered_) return landing_.push(at, access);
  } else {
    at += read_latency_ + copy_time_(carried_length(payload, *access.tag));
    reading_.close(at);
    reads_in_flight_.add(-1, at);
    // Descriptors share one way onto the chip, so none overtakes another.
    if (access.tag->purpose != DmaPurpose::payload)
      at = descriptor_on_chip_ = std::max(descriptor_on_chip_, at);
  }
  answer(access, at);
}

inline void DmaEngine::answer(DmaAccess access, Time at) {
  if (access.tag->engine.client == nullptr && keys_) [[unlikely]]
    return keys_->on_response(*access.payload, at);
  if (!access.payload->is_response_ok() && access.tag->ordering.halts_on_failure) ++halts_;
  access.tag->engine.client->respond(*access.payload, at);
}

}  // namespace pvrdma
