#include "model/dma/dma_port.h"

#include <algorithm>
#include <utility>

#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

/// A request's `answered_at` once its callback has run.
constexpr Time kDelivered = kNever - 1;

}  // namespace

inline DmaPort::Request DmaPort::start(DmaPurpose purpose, const Location& location,
                                       const DmaDone& done) {
  Request request = DmaRequest::make(purpose, location);
  request->ticket = accesses_.enter();
  request->done = done;
  return request;
}

inline void DmaPort::send(DmaRequest& request) {
  const bool was_sending = std::exchange(sending_, true);
  port_.send(request, now());
  sending_ = was_sending;
}

inline void DmaPort::send_fetch(Request request) {
  DmaRequest& fetch = *request;
  fetch.tag.ordering.passes_writes = true;
  fetches_.push(std::move(request));
  send(fetch);
}

void DmaPort::fetch(DmaPurpose purpose, std::uint64_t address, std::uint32_t size,
                    const DmaDone& done, std::uint32_t packed_length) {
  Request request = start(purpose, {address}, done);
  request->prepare(tlm::TLM_READ_COMMAND, address, request->own_data(size));
  request->tag.packed_length = packed_length;
  send_fetch(std::move(request));
}

void DmaPort::swap_context(std::uint32_t size, bool writes_back, const DmaDone& done) {
  Request request = start(DmaPurpose::context, {}, done);
  request->prepare(tlm::TLM_IGNORE_COMMAND, 0, request->own_data(size));
  request->tag.writes_back = writes_back;
  send_fetch(std::move(request));
}

bool DmaPort::peek(std::uint64_t address, std::span<std::uint8_t> into) {
  const Request request = DmaRequest::make(DmaPurpose::none, {address});
  request->prepare(tlm::TLM_READ_COMMAND, address, into);
  return port_.socket->transport_dbg(*request) == into.size();
}

void DmaPort::read(const Location& from, std::span<std::uint8_t> into, const FrameRef& frame,
                   bool after_writes, const DmaDone& done) {
  const Request request = start(DmaPurpose::payload, from, done);
  request->prepare(tlm::TLM_READ_COMMAND, from.offset, into);
  request->frame = frame;
  request->tag.is_hollow = frame && frame->is_hollow();
  request->tag.ordering.passes_writes = !after_writes;
  if (after_writes) {
    send_in_order(request);
  } else {
    send(*request);
  }
}

bool DmaPort::post(DmaPurpose purpose, std::uint64_t address, std::span<const std::uint8_t> bytes,
                   OperationId operation, const DmaDone& failed) {
  const Request request = start(purpose, {address}, failed);
  request->tag.operation = operation;
  request->tag.stage = Stage::cqe_write;
  start_write(request, address, request->own_copy(bytes));
  return request->tag.ordering.queued;
}

bool DmaPort::write(const Location& to, std::span<const std::uint8_t> bytes, const FrameRef& frame,
                    OperationId operation, const DmaDone& failed) {
  const Request request = start(DmaPurpose::payload, to, failed);
  request->frame = frame;
  request->tag.is_hollow = frame && frame->is_hollow();
  request->tag.operation = operation;
  request->tag.stage = Stage::payload_write;
  // TLM has no const data pointer, but forbids a target to change the data of a write.
  start_write(request, to.offset, {const_cast<std::uint8_t*>(bytes.data()), bytes.size()});
  return request->tag.ordering.translated;
}

inline void DmaPort::start_write(const Request& request, std::uint64_t address,
                                 std::span<std::uint8_t> data) {
  request->prepare(tlm::TLM_WRITE_COMMAND, address, data);
  request->tag.ordering.halts_on_failure = true;
  unfinished_write_bytes_ += data.size();
  writes_.push(request);
  send_in_order(request);
}

inline void DmaPort::send_in_order(const Request& request) {
  if (unqueued_ != nullptr || !held_.empty()) [[unlikely]] {
    held_.push(request);
    return;
  }
  send(*request);
  if (request->is_write() && !request->tag.ordering.queued) [[unlikely]]
    unqueued_ = &*request;
}

void DmaPort::send_held() {
  for (Fifo<Request> held = std::move(held_); !held.empty();) {
    if (unqueued_ != nullptr) {
      held_ = std::move(held);
      return;
    }
    const Request request = held.pop();
    WriteOrdering& ordering = request->tag.ordering;
    if (ordering.cancelled) {
      deliveries_.push(request->answered_at = now(), request);
      continue;
    }
    // It is still this port's own, and whatever takes it may know nothing of amendments.
    std::ranges::copy(std::exchange(ordering.amendment, {}), request->get_data_ptr());
    send_in_order(request);
  }
}

void DmaPort::on_response(DmaRequest& request, Time at) {
  if (request.tag.ordering.resumes) return;
  request.answered_at = at;
  const bool ok = request.is_response_ok();
  if (request.is_write()) {
    if (ok && request.tag.ordering.queued && &request != unqueued_) return end_write(request);
    deliveries_.push(ok ? at : now(), Request(&request));
  } else if (!request.frame) {
    while (!fetches_.empty() && fetches_.front()->answered_at != kNever) {
      const Time due = fetches_.front()->answered_at;
      deliveries_.push(due, fetches_.pop());
    }
  } else if (ok && !sending_) {
    deliver(request);
  } else {
    deliveries_.push(now(), Request(&request));
  }
}

void DmaPort::deliver(DmaRequest& request) {
  // A host that knows nothing of context fetches may say what it likes about them.
  const bool ok = request.is_response_ok() || request.get_command() == tlm::TLM_IGNORE_COMMAND;
  const DmaResult result{ok,
                         request.answered_at,
                         request.tag.wait,
                         request.tag.walked,
                         data_of(request).first(ok ? request.get_data_length() : 0),
                         request.get_address()};
  if (!request.is_write()) {
    request.done(result);
    accesses_.leave(request.ticket);
    return;
  }
  if (!ok && request.done) request.done(result);
  if (!ok && request.tag.ordering.queued) {
    const Request resume = DmaRequest::make(DmaPurpose::none, {});
    resume->prepare(tlm::TLM_IGNORE_COMMAND, 0, resume->own_data(1));
    resume->tag.ordering.resumes = true;
    send(*resume);
  }
  end_write(request);
  if (&request != unqueued_) return;
  unqueued_ = nullptr;
  send_held();
}

void DmaPort::end_write(DmaRequest& write) {
  write.answered_at = kDelivered;
  unfinished_write_bytes_ -= write.get_data_length();
  accesses_.leave(write.ticket);
  for (; !writes_.empty() && writes_.front()->answered_at == kDelivered; writes_.pop())
    ++writes_ended_;
  for (Alarm* waiter : write_waiters_) waiter->ring_by(now());
  write_waiters_.clear();
}

void DmaPort::await_write(Alarm& waiter) {
  if (std::ranges::find(write_waiters_, &waiter) == write_waiters_.end())
    write_waiters_.push_back(&waiter);
}

std::vector<DmaRequest*> DmaPort::unfinished_writes(DmaPurpose purpose) {
  std::vector<DmaRequest*> found;
  for (std::size_t i = 0; i < writes_.size(); ++i) {
    DmaRequest& write = *writes_[i];
    if (write.tag.purpose == purpose && write.answered_at == kNever) found.push_back(&write);
  }
  return found;
}

std::span<const std::uint8_t> DmaPort::data_to_write(const DmaRequest& write) {
  const std::span<const std::uint8_t> amendment = write.tag.ordering.amendment;
  return amendment.empty() ? data_of(write) : amendment;
}

// The data of a transaction under way may not change, so the new bytes lie beside it.
void DmaPort::amend(DmaRequest& write, std::span<const std::uint8_t> bytes) {
  write.frame = Frame::copy_of(bytes);
  write.tag.ordering.amendment = write.frame->bytes();
}

void DmaPort::cancel(DmaRequest& write) {
  write.tag.ordering.cancelled = true;
  write.done = {};
}

}  // namespace pvrdma
