#include "rtl/verify/cover_points.h"

#include <algorithm>
#include <utility>

namespace pvrdma::cosim {

CoverPoints::CoverPoints(Counts& counts, const Scoreboard& scoreboard, const SliceLimits& limits)
    : counts_(counts), scoreboard_(scoreboard), limits_(limits) {
  // Each edge passes by every point, so one edge lists them.
  const Pins nothing;
  before(nothing);
  after(nothing);
  declaring_ = false;
}

void CoverPoints::hit(std::string_view point, bool condition) {
  if (declaring_) {
    counts_.emplace(point, 0);
  } else if (condition) {
    ++counts_.find(point)->second;
  }
}

const Beat* CoverPoints::decided(Stream stream) const {
  const auto found = std::ranges::find(scoreboard_.decided(), stream, &Beat::stream);
  return found == scoreboard_.decided().end() ? nullptr : &*found;
}

void CoverPoints::before(const Pins& pins) {
  const CqUnit& cqs = scoreboard_.cqs();
  hit("reset.with_work_waiting", pins.reset && scoreboard_.doorbells().waiting() > 0);
  hit("reset.with_completion_blocked", pins.reset && cqs.blocked());
  hit("reset.with_timer_running", pins.reset && cqs.next_deadline() != kNoCycle);
  hit("reset.with_output_stalled", pins.reset && (pins.stalled() & kOutputs) != 0);
  hit("idle.sleeps_until_timer", pins.cycle > last_cycle_ + 1 && pins.cycle == cqs.next_deadline());
  hit("idle.while_blocked", pins.idle && cqs.blocked());
  hit("timer.across_wrap", cqs.next_deadline() != kNoCycle && (cqs.next_deadline() + pins.epoch) >>
                                                                  32 > (pins.cycle + pins.epoch) >>
                                                                  32);
  last_cycle_ = pins.cycle;

  const Beat* setup = scoreboard_.accepted(Stream::setup);
  const bool sets_up = pins.doorbell_step == DoorbellStep::setup && setup != nullptr;
  hit("setup.skips_handles", sets_up && scoreboard_.doorbells().skipped_by(setup->setup()) > 0);
  hit("setup.beyond_table",
      sets_up && setup->setup().kind == ObjectKind::cq && setup->setup().handle >= limits_.cqs);

  const Beat* uar = scoreboard_.accepted(Stream::uar);
  const bool rings =
      pins.doorbell_step == DoorbellStep::uar || pins.doorbell_step == DoorbellStep::uar_dequeue;
  last_doorbell_ = std::exchange(doorbell_, std::nullopt);
  if (rings && uar != nullptr) doorbell_ = uar->uar();
  waiting_ = scoreboard_.doorbells().waiting();

  last_view_ = std::exchange(view_, {.blocked = cqs.blocked()});
  const Beat* input =
      scoreboard_.accepted(pins.cq_step == CqStep::reply ? Stream::reply : Stream::completion);
  if (pins.cq_step == CqStep::control && scoreboard_.next_control() != nullptr) {
    view_.control = *scoreboard_.next_control();
    view_.handle = view_.control.cq;
  } else if ((pins.cq_step == CqStep::reply || pins.cq_step == CqStep::completion) &&
             input != nullptr) {
    view_.input = *input;
    view_.handle = input->fields[0];
  } else if (pins.cq_step != CqStep::timer) {
    return;
  }
  view_.step = pins.cq_step;
  view_.cq = cqs.state(view_.handle);
}

void CoverPoints::after(const Pins& pins) {
  for_each_stream(declaring_ ? kInputs | kOutputs : pins.stalled(),
                  [&](Stream stream) { hit("stall." + std::string(name_of(stream)), true); });
  cover_doorbells(pins);
  const CqUnit::Cq cq = scoreboard_.cqs().state(view_.handle);
  cover_ring(cq);
  cover_arming(cq);
  cover_moderation(cq, pins);
}

void CoverPoints::cover_doorbells(const Pins& pins) {
  const Beat* work = decided(Stream::work);
  const auto gives = [work](QueueKind kind) {
    return work != nullptr && static_cast<QueueKind>(work->fields[0]) == kind;
  };
  hit("doorbell.send", gives(QueueKind::send));
  hit("doorbell.receive", gives(QueueKind::receive));
  hit("doorbell.shared_receive", gives(QueueKind::shared_receive));

  const Beat* reject = decided(Stream::reject);
  const auto rejects = [reject](RejectReason reason) {
    return reject != nullptr && static_cast<RejectReason>(reject->fields[3]) == reason;
  };
  hit("reject.unknown_handle", rejects(RejectReason::unknown_handle));
  hit("reject.wrong_owner", rejects(RejectReason::wrong_owner));
  hit("reject.malformed", rejects(RejectReason::malformed));

  const Ring ring = doorbell_ ? ring_of(*doorbell_) : Ring::malformed;
  const std::size_t waiting = scoreboard_.doorbells().waiting();
  const bool coalesced =
      ring <= Ring::shared_receive && reject == nullptr && work == nullptr && waiting == waiting_;
  hit("doorbell.poll", ring == Ring::poll);
  hit("doorbell.coalesced", coalesced);
  hit("doorbell.same_queue_burst", coalesced && doorbell_ == last_doorbell_);
  hit("doorbell.every_queue_waiting", waiting == 2 * std::size_t{limits_.qps} + limits_.srqs);
  hit("doorbell.removed_while_waiting",
      pins.doorbell_step == DoorbellStep::dequeue && work == nullptr);
}

void CoverPoints::cover_ring(const CqUnit::Cq& cq) {
  const CqUnit::Cq& was = view_.cq;
  const bool completes = view_.step == CqStep::completion;
  const bool replies = view_.step == CqStep::reply;
  const bool wrote = (completes || replies) && cq.written > was.written;
  const bool removes = view_.control.action == CqControl::Action::remove;
  const Beat* fault = decided(Stream::fault);
  hit("cq.same_cq_burst",
      wrote && last_view_.step == CqStep::completion && last_view_.handle == view_.handle);
  hit("cq.index_wraps", wrote && cq.index_at(cq.written) == 0);
  hit("cq.no_index_write", wrote && cq.no_index_write);
  hit("cq.early_refresh", wrote && cq.refreshing && !was.refreshing);
  hit("cq.full_then_room", wrote && replies);
  hit("cq.overflow", replies && cq.overflowed && !was.overflowed);
  hit("cq.completion_after_overflow", completes && was.overflowed);
  hit("cq.completion_for_none", completes && was.size == 0);
  hit("cq.removed_while_blocked", removes && view_.blocked && !scoreboard_.cqs().blocked());
  hit("cq.removed_while_delayed", removes && was.delayed > 0);
  hit("reply.stale",
      replies && was.size > 0 && view_.input.read().token / kReadPurposes != was.generation);
  hit("reply.nonsense",
      fault != nullptr && static_cast<CqFault>(fault->fields[1]) == CqFault::bad_index);
}

void CoverPoints::cover_arming(const CqUnit::Cq& cq) {
  const CqUnit::Cq& was = view_.cq;
  const bool wrote = view_.step == CqStep::completion && cq.written > was.written;
  const bool notifies = decided(Stream::notify) != nullptr;
  const bool rereads = view_.step == CqStep::reply &&
                       view_.input.read().token ==
                           was.generation * kReadPurposes + static_cast<unsigned>(ReadPurpose::arm);
  hit("arm.any_notifies", wrote && notifies && was.arm == Arm::any);
  hit("arm.solicited_notifies", wrote && notifies && was.arm == Arm::solicited);
  hit("arm.solicited_ignores_others",
      wrote && was.arm == Arm::solicited && !view_.input.completion().solicited);
  hit("arm.not_weakened",
      view_.control.action == CqControl::Action::arm_solicited && was.arm == Arm::any);
  hit("arm.after_notified_entry", view_.control.action == CqControl::Action::arm &&
                                      was.written > was.read && was.notified == was.written);
  hit("arm.crosses_entry", rereads && notifies && was.arm == Arm::any);
  hit("arm.crosses_solicited_entry", rereads && notifies && was.arm == Arm::solicited);
  hit("arm.entry_already_read",
      rereads && was.owes_notification() && !notifies && !cq.owes_notification());
  hit("arm.overtaken_by_notification", rereads && was.size > 0 && was.arm == Arm::none);
}

void CoverPoints::cover_moderation(const CqUnit::Cq& cq, const Pins& pins) {
  const CqUnit::Cq& was = view_.cq;
  const bool notifies = decided(Stream::notify) != nullptr;
  const bool completes = view_.step == CqStep::completion;
  hit("moderation.by_count", completes && notifies && was.delayed > 0);
  hit("moderation.by_timer", view_.step == CqStep::timer && notifies);
  hit("moderation.timer_overtaken", view_.step == CqStep::timer && !notifies);
  hit("moderation.of_crossed_entry",
      view_.step == CqStep::reply && cq.written == was.written && cq.delayed > was.delayed);
  hit("moderation.no_timer_free", completes && notifies && was.delayed == 0 &&
                                      pins.moderation.cycles > 0 && pins.moderation.count != 1);
}

}  // namespace pvrdma::cosim
