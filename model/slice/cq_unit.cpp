#include "model/slice/cq_unit.h"

#include <algorithm>
#include <utility>

namespace pvrdma {

bool CqUnit::Cq::owes_notification() const {
  if (arm == Arm::none) return false;
  return (arm == Arm::any ? written : solicited) > std::max(read, notified);
}

void CqUnit::control(const CqControl& control) {
  using Action = CqControl::Action;
  if (control.action == Action::arm || control.action == Action::arm_solicited) {
    Cq& cq = cqs_[control.cq];
    cq.arm = std::max(cq.arm, control.action == Action::arm ? Arm::any : Arm::solicited);
    // The arm was posted, so it may have crossed an entry that the driver has not seen.
    if (cq.owes_notification()) read_index(control.cq, ReadPurpose::arm);
    return;
  }
  if (control.action != Action::acknowledge) set_up(control);
  out_.emplace_back(Stream::done);
}

void CqUnit::set_up(const CqControl& control) {
  if (blocked_ && blocked_->cq == control.cq) drop(*std::exchange(blocked_, std::nullopt));
  if (control.cq >= cqs_.size()) cqs_.resize(control.cq + 1);
  Cq& cq = cqs_[control.cq];
  cq = Cq{.size = control.action == CqControl::Action::create ? 1U << control.size_log2 : 0,
          .generation = static_cast<std::uint8_t>((cq.generation + 1U) % kCqGenerations),
          .no_index_write = control.no_index_write};
}

void CqUnit::complete(SliceCompletion completion, Cycle cycle) {
  const std::uint32_t handle = completion.cq;
  if (handle >= cqs_.size() || cqs_[handle].size == 0 || cqs_[handle].overflowed) {
    drop(completion);
  } else if (cqs_[handle].looks_full()) {
    blocked_ = completion;
    read_index(handle, ReadPurpose::full);
  } else {
    write(completion, cycle);
  }
}

void CqUnit::reply(IndexReply reply, Cycle cycle) {
  const std::uint32_t handle = reply.read.cq;
  if (handle >= cqs_.size() || cqs_[handle].size == 0) return;
  if (reply.read.token / kReadPurposes != cqs_[handle].generation) return;
  learn_consumer(handle, reply.consumer, static_cast<ReadPurpose>(reply.read.token % kReadPurposes),
                 cycle);
}

void CqUnit::learn_consumer(std::uint32_t handle, std::uint32_t consumer, ReadPurpose purpose,
                            Cycle cycle) {
  Cq& cq = cqs_[handle];
  // An index is believed only if it lies between the last one and the producer's.
  const std::uint64_t position = cq.read + cq.index_at(consumer - cq.read);
  const bool believed = consumer == cq.index_at(consumer) && position <= cq.written;
  if (believed) cq.read = position;

  if (purpose == ReadPurpose::refresh) {
    cq.refreshing = false;
  } else if (purpose == ReadPurpose::arm) {
    if (cq.owes_notification() && cq.delayed == 0) raise_event(handle, cycle);
  } else if (purpose == ReadPurpose::full && blocked_ && blocked_->cq == handle) {
    const SliceCompletion completion = *std::exchange(blocked_, std::nullopt);
    if (cq.looks_full()) {
      cq.overflowed = true;
      drop(completion);
      out_.emplace_back(Stream::fault, handle, CqFault::overflow);
      return;
    }
    write(completion, cycle);
  }
  if (!believed) out_.emplace_back(Stream::fault, handle, CqFault::bad_index);
}

void CqUnit::expire() {
  const Timer timer = timers_.pop();
  const Cq& cq = cqs_[timer.cq];
  if (cq.delayed > 0 && cq.deadline == timer.deadline) notify(timer.cq);
}

void CqUnit::delay_timers(Cycle cycle, Cycle delay) {
  for (std::size_t i = timers_.size(); i-- > 0;) {
    Timer& timer = timers_[i];
    if (timer.deadline < cycle + moderation_.cycles) return;
    if (cqs_[timer.cq].deadline == timer.deadline) cqs_[timer.cq].deadline += delay;
    timer.deadline += delay;
  }
}

void CqUnit::reset() {
  cqs_.clear();
  timers_.clear();
  blocked_.reset();
}

void CqUnit::write(SliceCompletion completion, Cycle cycle) {
  const std::uint32_t handle = completion.cq;
  Cq& cq = cqs_[handle];
  const std::uint32_t index = cq.index_at(cq.written++);
  out_.emplace_back(Stream::cqe, handle, completion.tag, false, index & (cq.size - 1),
                    index < cq.size);
  if (!cq.no_index_write) out_.emplace_back(Stream::index, handle, cq.index_at(cq.written));
  if (completion.solicited) cq.solicited = cq.written;

  // Asking at half full leaves the other half to hide the round trip.
  if (!cq.refreshing && 2 * (cq.written - cq.read) >= cq.size) {
    cq.refreshing = true;
    read_index(handle, ReadPurpose::refresh);
  }
  if (cq.arm == Arm::any || (cq.arm == Arm::solicited && completion.solicited)) {
    raise_event(handle, cycle);
  }
}

void CqUnit::drop(SliceCompletion completion) {
  out_.emplace_back(Stream::cqe, completion.cq, completion.tag, true);
}

void CqUnit::read_index(std::uint32_t handle, ReadPurpose purpose) {
  out_.emplace_back(Stream::read, handle,
                    cqs_[handle].generation * kReadPurposes + static_cast<unsigned>(purpose));
}

void CqUnit::raise_event(std::uint32_t handle, Cycle cycle) {
  Cq& cq = cqs_[handle];
  constexpr std::uint32_t kMostDelayed = 65536;
  const std::uint32_t limit = moderation_.count == 0 ? kMostDelayed : moderation_.count;
  const bool first = ++cq.delayed == 1;
  if (moderation_.cycles == 0 || cq.delayed == limit ||
      (first && timers_.size() == moderation_.timers)) {
    notify(handle);
  } else if (first) {
    cq.deadline = cycle + moderation_.cycles;
    timers_.push({handle, cq.deadline});
  }
}

void CqUnit::notify(std::uint32_t handle) {
  Cq& cq = cqs_[handle];
  cq.arm = Arm::none;
  cq.delayed = 0;
  cq.notified = cq.written;
  out_.emplace_back(Stream::notify, handle);
}

}  // namespace pvrdma
