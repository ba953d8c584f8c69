#include "rtl/cosim/cq_ports.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pvrdma::cosim {
namespace {

ReadPurpose purpose_of(IndexRead read) {
  return static_cast<ReadPurpose>(read.token % kReadPurposes);
}

}  // namespace

CqPorts::Cq& CqPorts::at(std::uint32_t handle) {
  if (handle >= cqs_.size()) cqs_.resize(handle + 1);
  return cqs_[handle];
}

CqUnit::Cq CqPorts::state(std::uint32_t handle) const {
  if (handle >= cqs_.size()) return {};
  return static_cast<const CqUnit::Cq&>(cqs_[handle]);
}

bool CqPorts::follows(Cq& cq) {
  if (cq.changing > 0) cq.next_exact = false;
  return cq.exact;
}

void CqPorts::lose_track(Cq& cq) {
  if (!std::exchange(cq.exact, false)) return;
  if (!cq.no_index_write) indices_owed_ -= cq.written - cq.indexed;
  if (cq.owes_fault) --faults_owed_;
  cq.owed_since = kNoCycle;
}

void CqPorts::begin_setup(const SliceSetup& setup) {
  Cq& cq = at(setup.handle);
  lose_track(cq);
  ++cq.changing;
}

void CqPorts::end_setup(const SliceSetup& setup) {
  Cq& cq = at(setup.handle);
  Cq fresh;
  fresh.size = setup.present ? 1U << setup.size_log2 : 0;
  fresh.generation = static_cast<std::uint8_t>((cq.generation + 1U) % kCqGenerations);
  fresh.no_index_write = setup.no_index_write;
  fresh.arms = cq.arms;
  fresh.changing = cq.changing - 1;
  fresh.exact = cq.next_exact && fresh.changing == 0;
  fresh.next_exact = cq.next_exact || fresh.changing == 0;
  cq = std::move(fresh);
}

void CqPorts::arm(std::uint32_t handle, Arm arm, bool sure, Cycle tick) {
  Cq& cq = at(handle);
  ++cq.arms;
  if (!sure) return;
  cq.arm = std::max(cq.arm, arm);
  note_wake_up(handle, tick);
}

void CqPorts::reply(IndexReply reply, Cycle tick) {
  if (blocking_ == reply.read) blocking_.reset();
  Cq& cq = at(reply.read.cq);
  const std::uint32_t ahead = (reply.read.token / kReadPurposes - cq.generation) % kCqGenerations;
  // It may wait at its port until the CQ has become the one that it names.
  if (ahead > 0 && ahead < kCqGenerations / 4) cq.next_exact = false;
  if (!follows(cq) || cq.size == 0 || ahead != 0) return;

  const std::uint64_t position = cq.read + cq.index_at(reply.consumer - cq.read);
  if (reply.consumer != cq.index_at(reply.consumer) || position > cq.read + cq.size) {
    ++cq.bad_replies;
  } else if (position > cq.written) {
    return lose_track(cq);
  } else {
    cq.read = position;
  }
  if (purpose_of(reply.read) == ReadPurpose::full) cq.read_when_full.push(cq.read);
  if (purpose_of(reply.read) == ReadPurpose::arm && cq.arm_reads > 0) --cq.arm_reads;
  note_wake_up(reply.read.cq, tick);
}

std::optional<std::string> CqPorts::output(const Beat& beat, Cycle tick) {
  if (beat.stream == Stream::read && purpose_of(beat.read()) == ReadPurpose::full) {
    blocking_ = beat.read();
  }
  Cq& cq = at(beat.fields[0]);
  if (beat.stream == Stream::notify) {
    if (cq.arms == 0) return "nothing, as the CQ is not armed";
    --cq.arms;
  }
  std::optional<std::string> expected;
  if (beat.stream == Stream::cqe) {
    expected = cqe(beat);
  } else if (follows(cq)) {
    expected = check(beat, cq);
  }
  note_wake_up(beat.fields[0], tick);
  return expected;
}

std::optional<std::string> CqPorts::cqe(const Beat& beat) {
  if (completions_.empty()) return "nothing";
  const SliceCompletion completion = completions_.pop();
  if (beat.fields[0] != completion.cq || beat.fields[1] != completion.tag) {
    return "the entry for " + to_string(Beat(completion));
  }
  Cq& cq = at(completion.cq);
  if (!follows(cq)) return std::nullopt;

  const Beat dropped(Stream::cqe, completion.cq, completion.tag, true);
  if (cq.size == 0 || cq.overflowed) {
    return beat == dropped ? std::nullopt : std::optional(to_string(dropped));
  }
  Fifo<std::uint64_t>& full = cq.read_when_full;
  while (!full.empty() && full.front() + cq.size < cq.written) full.drop_front();
  if (beat == dropped && !full.empty() && full.front() + cq.size == cq.written) {
    cq.overflowed = true;
    cq.owes_fault = true;
    ++faults_owed_;
    return std::nullopt;
  }
  if (cq.looks_full()) return fmt::format("no entry, as all {} are unread", cq.size);
  const std::uint32_t index = cq.index_at(cq.written++);
  const Beat placed(Stream::cqe, completion.cq, completion.tag, false, index & (cq.size - 1),
                    index < cq.size);
  if (!cq.no_index_write) ++indices_owed_;
  if (completion.solicited) cq.solicited = cq.written;
  return beat == placed ? std::nullopt : std::optional(to_string(placed));
}

std::optional<std::string> CqPorts::check(const Beat& beat, Cq& cq) {
  if (cq.size == 0) return "nothing, as there is no such CQ";
  if (beat.stream == Stream::index) {
    if (cq.no_index_write || cq.indexed == cq.written) return "nothing";
    --indices_owed_;
    const Beat next(Stream::index, beat.fields[0], cq.index_at(++cq.indexed));
    if (beat != next) return to_string(next);
  } else if (beat.stream == Stream::read) {
    const ReadPurpose purpose = purpose_of(beat.read());
    if (beat.read().token / kReadPurposes != cq.generation || purpose > ReadPurpose::full) {
      return fmt::format("a token of generation {}", cq.generation);
    }
    if (purpose == ReadPurpose::arm) ++cq.arm_reads;
  } else if (beat.stream == Stream::notify) {
    if (++cq.notifications > (cq.no_index_write ? cq.written : cq.indexed)) {
      return "an entry and its index first";
    }
    cq.arm = Arm::none;
    cq.notified = cq.written;
  } else if (static_cast<CqFault>(beat.fields[1]) == CqFault::overflow) {
    if (!std::exchange(cq.owes_fault, false)) return "nothing";
    --faults_owed_;
  } else if (cq.bad_replies-- == 0) {
    return "nothing";
  }
  return std::nullopt;
}

void CqPorts::note_wake_up(std::uint32_t handle, Cycle tick) {
  Cq& cq = at(handle);
  if (!cq.exact || !cq.owes_notification() || cq.arm_reads > 0) {
    cq.owed_since = kNoCycle;
  } else if (cq.owed_since == kNoCycle) {
    cq.owed_since = tick;
    wake_ups_.push({handle, tick});
  }
}

std::optional<CqPorts::WakeUp> CqPorts::owed_wake_up() {
  for (; !wake_ups_.empty(); wake_ups_.drop_front()) {
    if (at(wake_ups_.front().cq).owed_since == wake_ups_.front().tick) return wake_ups_.front();
  }
  return std::nullopt;
}

}  // namespace pvrdma::cosim
