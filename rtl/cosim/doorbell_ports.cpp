#include "rtl/cosim/doorbell_ports.h"

namespace pvrdma::cosim {
namespace {

bool gives_work(UarWrite write) { return ring_of(write) <= Ring::shared_receive; }

Beat reject_of(UarWrite write, RejectReason reason) {
  return Beat(Stream::reject, write.page, write.word, write.data, reason);
}

}  // namespace

bool DoorbellPorts::holds(const SliceSetup& setup) const {
  const auto kind = static_cast<std::size_t>(setup.kind);
  return kind < limits_.size() && setup.handle < limits_[kind];
}

std::uint32_t DoorbellPorts::begin_setup(const SliceSetup& setup) {
  if (!holds(setup)) return 0;
  std::vector<Object>& objects = objects_[static_cast<std::size_t>(setup.kind)];
  const auto reached = static_cast<std::uint32_t>(objects.size());
  if (setup.handle >= reached) objects.resize(setup.handle + 1);
  ++objects[setup.handle].setups;
  ++objects[setup.handle].changing;
  return setup.handle > reached ? setup.handle - reached : 0;
}

void DoorbellPorts::end_setup(const SliceSetup& setup) {
  if (!holds(setup)) return;
  Object& object = objects_[static_cast<std::size_t>(setup.kind)][setup.handle];
  --object.changing;
  object.present = setup.present;
  object.page = setup.owner_page;
}

DoorbellPorts::Object DoorbellPorts::object_of(UarWrite write) const {
  if (ring_of(write) == Ring::malformed) return {};
  const std::uint32_t handle = write.data & kUarHandleMask;
  return handle < objects_[write.word].size() ? objects_[write.word][handle] : Object{};
}

bool DoorbellPorts::is_sure(const Doorbell& doorbell) const {
  return doorbell.sure && object_of(doorbell.write).setups == doorbell.setups;
}

DoorbellPorts::Queue& DoorbellPorts::queue(std::uint32_t kind, std::uint32_t handle) {
  return queues_[std::uint64_t{kind} << 32 | handle];
}

DoorbellPorts::Queue& DoorbellPorts::queue(UarWrite write) {
  return queue(static_cast<std::uint32_t>(ring_of(write)), write.data & kUarHandleMask);
}

bool DoorbellPorts::ring(UarWrite write, Cycle tick) {
  if (ring_of(write) == Ring::poll) return false;
  const Object object = object_of(write);
  Doorbell doorbell{write, std::nullopt, object.changing == 0, object.setups, tick};
  if (ring_of(write) == Ring::malformed) {
    doorbell.verdict = RejectReason::malformed;
  } else if (!object.present) {
    doorbell.verdict = RejectReason::unknown_handle;
  } else if (object.page != write.page) {
    doorbell.verdict = RejectReason::wrong_owner;
  }
  recent_.push(doorbell);
  const bool accepted = doorbell.sure && !doorbell.verdict;
  if (gives_work(write)) {
    Queue& its = queue(write);
    ++its.rung;
    if (accepted && its.owed == 0) {
      its.owed = ++doorbells_;
      owed_.push({doorbell, its.owed});
    }
  }
  return accepted;
}

std::optional<Beat> DoorbellPorts::owed_work() {
  for (; !owed_.empty(); owed_.drop_front()) {
    const UarWrite write = owed_.front().doorbell.write;
    Queue& its = queue(write);
    if (its.owed != owed_.front().number) continue;
    if (is_sure(owed_.front().doorbell)) {
      return Beat(Stream::work, ring_of(write), write.data & kUarHandleMask);
    }
    its.owed = 0;
  }
  return std::nullopt;
}

std::optional<std::string> DoorbellPorts::work(const Beat& beat) {
  const std::optional<Beat> first = owed_work();
  Queue& its = queue(beat.fields[0], beat.fields[1]);
  if (its.rung == 0) return first ? to_string(*first) : "nothing";
  // Only after a single doorbell is it known where in the order a queue stands.
  if (its.rung == 1 && first && its.owed > owed_.front().number) return to_string(*first);
  --its.rung;
  its.owed = 0;
  return std::nullopt;
}

std::optional<std::string> DoorbellPorts::reject(const Beat& beat) {
  const auto reason = static_cast<RejectReason>(beat.fields[3]);
  while (!recent_.empty()) {
    const Doorbell doorbell = recent_.pop();
    const bool sure = is_sure(doorbell);
    if (doorbell.write == beat.uar() &&
        (sure ? doorbell.verdict == reason : reason < RejectReason::malformed)) {
      if (gives_work(doorbell.write) && queue(doorbell.write).rung > 0)
        --queue(doorbell.write).rung;
      // It may instead be the reject of a later doorbell that is the same.
      for (std::size_t i = 0; !sure && i < recent_.size(); ++i) {
        if (recent_[i].write == doorbell.write) recent_[i].sure = false;
      }
      return std::nullopt;
    }
    if (sure && doorbell.verdict) return to_string(reject_of(doorbell.write, *doorbell.verdict));
  }
  return "nothing";
}

std::optional<Beat> DoorbellPorts::owed_reject(Cycle tick) {
  for (; !recent_.empty() && recent_.front().tick < tick; recent_.drop_front()) {
    const Doorbell& doorbell = recent_.front();
    if (doorbell.verdict && is_sure(doorbell)) return reject_of(doorbell.write, *doorbell.verdict);
  }
  return std::nullopt;
}

}  // namespace pvrdma::cosim
