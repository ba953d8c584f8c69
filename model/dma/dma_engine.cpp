#include "model/dma/dma_engine.h"

#include <fmt/core.h>

#include <algorithm>

namespace pvrdma {
namespace {

/// Read requests are tiny and go first, but not so often that writes starve.
constexpr unsigned kMaxReadsInARow = 8;

std::string describe_transfer(const Transfer& transfer) {
  return fmt::format("{} {} of {} bytes at {:#x}",
                     kDmaPurposeNames[static_cast<std::size_t>(transfer.tag.purpose)],
                     transfer.is_write() ? "write" : "read", transfer.get_data_length(),
                     transfer.get_address());
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params,
                     const Scope& scope)
    : sc_module(name),
      params_(params),
      scope_(scope),
      copy_time_(static_cast<double>(params.copy_rate)),
      walker_("walker", params, scope, *this,
              [this](Transfer& transfer, std::optional<std::uint64_t> page) {
                on_translated(transfer, page);
              }),
      issue_slot_(scope, "dma.issue"),
      read_count_(scope, "dma.reads"),
      write_count_(scope, "dma.writes"),
      reading_(scope.signal("dma.read", 4, kDmaPurposeNames)),
      writing_(scope.signal("dma.write", 4, kDmaPurposeNames)),
      address_(scope.signal("dma.address", 64)),
      reads_in_flight_(scope.signal("dma.reads_in_flight", 16)) {
  socket.register_nb_transport_bw(this, &DmaEngine::nb_transport_bw);
}

void DmaEngine::fetch(DmaPurpose purpose, std::uint64_t address, std::uint32_t size,
                      const DmaDone& done) {
  Transfer& transfer = prepare(Transfer::Kind::fetch, purpose, {address}, size, done);
  transfer.set_data_ptr(transfer.own_data(size));
  if (purpose == DmaPurpose::context) transfer.set_command(tlm::TLM_IGNORE_COMMAND);
  fetches_.push(&transfer);
  submit(transfer);
}

void DmaEngine::post(DmaPurpose purpose, std::uint64_t address, std::span<const std::uint8_t> bytes,
                     OperationId operation, const DmaDone& failed) {
  Transfer& transfer = prepare(Transfer::Kind::write, purpose, {address}, bytes.size(), failed);
  transfer.set_data_ptr(transfer.own_data(bytes.size()));
  std::ranges::copy(bytes, transfer.get_data_ptr());
  transfer.tag.operation = operation;
  transfer.tag.stage = Stage::cqe_write;
  submit(transfer);
}

void DmaEngine::read(const Location& from, std::span<std::uint8_t> into, const FrameRef& frame,
                     bool ordered, const DmaDone& done) {
  Transfer& transfer = prepare(ordered ? Transfer::Kind::ordered_read : Transfer::Kind::read,
                               DmaPurpose::payload, from, into.size(), done);
  transfer.set_data_ptr(into.data());
  transfer.frame = frame;
  submit(transfer);
}

bool DmaEngine::write(const Location& to, std::span<const std::uint8_t> bytes,
                      const FrameRef& frame, OperationId operation, const DmaDone& failed) {
  Transfer& transfer =
      prepare(Transfer::Kind::write, DmaPurpose::payload, to, bytes.size(), failed);
  // TLM has no const data pointer, but forbids a target to change the data of a write.
  transfer.set_data_ptr(const_cast<std::uint8_t*>(bytes.data()));
  transfer.frame = frame;
  transfer.tag.operation = operation;
  transfer.tag.stage = Stage::payload_write;
  return submit(transfer);
}

void DmaEngine::for_each_queued_write(const std::function<void(Transfer&)>& visit) {
  for (std::size_t i = 0; i < ordered_.size(); ++i) {
    if (ordered_[i]->is_write()) visit(*ordered_[i]);
  }
}

void DmaEngine::await_write(Alarm& waiter) {
  if (std::ranges::find(write_waiters_, &waiter) == write_waiters_.end())
    write_waiters_.push_back(&waiter);
}

void DmaEngine::wake_write_waiters() {
  for (Alarm* waiter : write_waiters_) waiter->ring_by(now());
  write_waiters_.clear();
}

Transfer& DmaEngine::prepare(Transfer::Kind kind, DmaPurpose purpose, const Location& location,
                             std::size_t size, const DmaDone& done) {
  Transfer& transfer = Transfer::allocate();
  transfer.set_command(kind == Transfer::Kind::write ? tlm::TLM_WRITE_COMMAND
                                                     : tlm::TLM_READ_COMMAND);
  transfer.set_address(location.offset);
  transfer.set_data_length(static_cast<unsigned>(size));
  transfer.set_streaming_width(static_cast<unsigned>(size));
  transfer.set_dmi_allowed(false);
  transfer.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  transfer.tag.purpose = purpose;
  transfer.tag.operation = {};
  transfer.kind = kind;
  transfer.state = Transfer::State::ready;
  transfer.ticket = fence_.enter();
  transfer.location = location;
  transfer.ready_at = now();
  transfer.result.walked = 0;
  transfer.done = done;
  return transfer;
}

bool DmaEngine::submit(Transfer& transfer) {
  if (transfer.location.region != 0) {
    if (const std::uint64_t* page = walker_.look_up(transfer.location)) {
      transfer.set_address(*page + transfer.location.offset % kMaxDmaBurst);
    } else {
      transfer.state = Transfer::State::translating;
    }
  }
  // A write keeps its place in the queue while its page is looked for.
  if (transfer.is_write()) {
    queued_write_bytes_ += transfer.get_data_length();
    ordered_.push(&transfer);
  }
  if (transfer.state == Transfer::State::translating) {
    walker_.walk(transfer);
    return false;
  }
  if (!transfer.is_write()) enqueue_read(transfer);
  issue();
  return true;
}

void DmaEngine::on_translated(Transfer& transfer, std::optional<std::uint64_t> page) {
  transfer.state = page ? Transfer::State::ready : Transfer::State::failed;
  transfer.set_address(page.value_or(0) + transfer.location.offset % kMaxDmaBurst);
  transfer.ready_at = transfer.result.walked = now();
  // The ACK waits for it too, so it is on both branches.
  scope_.milestone(transfer.tag.operation.on(Branch::trunk), Stage::page_walk, now());
  if (!transfer.is_write()) enqueue_read(transfer);
  issue();
}

void DmaEngine::enqueue_read(Transfer& transfer) {
  (transfer.kind == Transfer::Kind::ordered_read ? ordered_ : reads_).push(&transfer);
}

Fifo<Transfer*>* DmaEngine::next_queue() {
  const bool ordered_ready =
      !ordered_.empty() && ordered_.front()->state != Transfer::State::translating;
  if (!reads_.empty() && (!ordered_ready || reads_in_a_row_ < kMaxReadsInARow)) return &reads_;
  return ordered_ready ? &ordered_ : nullptr;
}

void DmaEngine::issue() {
  issuing_ = true;
  const Time current = now();
  while (open_request_ == nullptr && !failure_pending_) {
    Fifo<Transfer*>* queue = next_queue();
    if (queue == nullptr) break;
    const Time free_at = std::max(request_ended_, issue_slot_.free_at());
    if (free_at > current + params_.issue_window) {
      issue_alarm_.ring_by(free_at - params_.issue_window);
      break;
    }
    reads_in_a_row_ = queue == &reads_ ? reads_in_a_row_ + 1 : 0;
    Transfer& transfer = *queue->pop();
    if (queue == &ordered_) ++ordered_left_;
    if (transfer.is_write()) {
      queued_write_bytes_ -= transfer.get_data_length();
      wake_write_waiters();
    }
    if (is_allowed(transfer)) {
      send(transfer, issue_slot_.reserve(std::max(current, free_at), params_.request_interval));
    } else {
      answer(transfer, false, current);
    }
  }
  issuing_ = false;
}

bool DmaEngine::is_allowed(const Transfer& transfer) const {
  if (transfer.state == Transfer::State::failed) return false;
  if (!bus_.bus_master) {
    scope_.diagnose(
        "bus_master_off",
        describe_transfer(transfer) + " needs the bus master bit of the command register", now());
    return false;
  }
  const auto holds_it = [&transfer](const AddressRange& bar) {
    return bar.contains(transfer.get_address());
  };
  if (std::ranges::any_of(bus_.own_bars, holds_it) &&
      transfer.get_command() != tlm::TLM_IGNORE_COMMAND) {
    scope_.diagnose("dma_to_own_bar",
                    describe_transfer(transfer) + " is inside the device's own BARs", now());
    return false;
  }
  return true;
}

void DmaEngine::send(Transfer& transfer, Time at) {
  transfer.tag.max_read_request = bus_.max_read_request;
  transfer.tag.wait = at - transfer.ready_at;
  issue_slot_.add_wait(transfer.tag.wait);
  address_.set(transfer.get_address(), at);
  if (transfer.is_write()) {
    ++write_count_;
    writing_.open(transfer.tag.purpose, at);
  } else {
    ++read_count_;
    reading_.open(transfer.tag.purpose, at);
    reads_in_flight_.add(1, at);
  }

  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = delay_until(at);
  open_request_ = &transfer;
  transfer.ready_at = at;
  const tlm::tlm_sync_enum reply = socket->nb_transport_fw(transfer, phase, delay);
  if (reply == tlm::TLM_ACCEPTED) return;
  end_request(instant_of(delay));
  if (reply == tlm::TLM_UPDATED) {
    if (phase == tlm::END_REQ) return;
    phase = tlm::END_RESP;
    socket->nb_transport_fw(transfer, phase, delay);
  }
  on_response(transfer, request_ended_);
}

tlm::tlm_sync_enum DmaEngine::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                              tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  // A response also ends its request.
  if (&payload == open_request_) {
    end_request(instant_of(delay));
    issue_alarm_.ring_by(now());
  }
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  on_response(static_cast<Transfer&>(payload), instant_of(delay));
  return tlm::TLM_COMPLETED;
}

void DmaEngine::end_request(Time at) {
  open_request_ = nullptr;
  request_ended_ = at;
}

void DmaEngine::on_response(Transfer& transfer, Time at) {
  if (transfer.is_write()) {
    writing_.close(std::max(at, transfer.ready_at + kNanosecond));
  } else {
    at += params_.read_latency + copy_time_(transfer.get_data_length());
    reading_.close(at);
    reads_in_flight_.add(-1, at);
  }
  // A host that knows nothing of context fetches may say what it likes about them.
  const bool ok = transfer.is_response_ok() || transfer.get_command() == tlm::TLM_IGNORE_COMMAND;
  if (!ok) {
    scope_.diagnose(
        "dma_error",
        fmt::format("{} got {}", describe_transfer(transfer), transfer.get_response_string()),
        now());
  }
  answer(transfer, ok, at);
}

void DmaEngine::answer(Transfer& transfer, bool ok, Time at) {
  transfer.state = Transfer::State::answered;
  transfer.result.ok = ok;
  transfer.result.at = at;
  transfer.result.wait = transfer.tag.wait;
  transfer.result.data = {transfer.get_data_ptr(), ok ? transfer.get_data_length() : 0};
  if (transfer.kind == Transfer::Kind::fetch) {
    while (!fetches_.empty() && fetches_.front()->state == Transfer::State::answered) {
      Transfer* oldest = fetches_.pop();
      deliveries_.push(oldest->result.at, oldest);
    }
  } else if (ok && (transfer.is_write() || !issuing_)) {
    finish(transfer);
  } else {
    failure_pending_ |= transfer.is_write();
    deliveries_.push(now(), &transfer);
  }
}

void DmaEngine::finish(Transfer& transfer) {
  const bool failed_write = transfer.is_write() && !transfer.result.ok;
  if (transfer.done && (failed_write || !transfer.is_write())) transfer.done(transfer.result);
  if (failed_write) {
    failure_pending_ = false;
    wake_write_waiters();
    issue_alarm_.ring_by(now());
  }
  fence_.leave(transfer.ticket);
  transfer.release();
}

}  // namespace pvrdma
