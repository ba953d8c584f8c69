#include "rtl/cosim/port_checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "rtl/cosim/step_history.h"
#include "rtl/cosim/timing.h"

namespace pvrdma::cosim {

void PortChecker::reset() {
  if (!mismatch_) *this = PortChecker(limits_, moderation_);
}

void PortChecker::observe(const Pins& pins) {
  if (mismatch_) return;
  if (ticking_) tick_ += all_ready_ ? pins.cycle - cycle_ : 1;
  cycle_ = pins.cycle;
  const std::uint64_t arms = arms_;
  for_each_stream(pins.moved() & kInputs, [&](Stream input) { take_input(pins.beat(input)); });
  for_each_stream(pins.moved() & kOutputs, [&](Stream output) { take_output(pins.beat(output)); });

  // Arms, replies and dequeues may go first for as long as they last.
  all_ready_ = (pins.ready & kOutputs) == kOutputs;
  const bool unstalled = (pins.stalled() & kOutputs & ~bit_of(Stream::work)) == 0;
  const bool free = unstalled && arms == arms_ &&
                    (pins.moved() & (bit_of(Stream::work) | bit_of(Stream::reply))) == 0;
  const bool sets_up = !setups_.empty() || (pins.valid & bit_of(Stream::setup)) != 0;
  ticking_ = free && !sets_up;
  if (!sets_up) skipped_ = 0;
  if (!sets_up || (pins.moved() & bit_of(Stream::done)) != 0) {
    setup_wait_ = 0;
  } else if (free) {
    // A set-up may clear the entries below its handle before it is accepted.
    const bool offered = (pins.stalled() & bit_of(Stream::setup)) != 0;
    const Cycle fills = skipped_ + (offered ? pins.beat(Stream::setup).setup().handle : 0);
    if (++setup_wait_ > bound() + 4 * fills) {
      fail(Stream::done, "the set-up to be done (the bound on a wait)", "nothing");
    }
  }
  note_waits(pins);
  if (sets_up) waiting_ |= bit_of(Stream::done);
  check_waits(0, "nothing");
}

void PortChecker::observe_sleep(Cycle until) {
  if (mismatch_ || !all_ready_) return;
  if (until == kNoCycle && (waiting_ & bit_of(Stream::done)) != 0) {
    fail(Stream::done, "the set-up to be done", "idle");
  }
  if (ticking_) check_waits(std::min(until - cycle_, kNoCycle / 2), "idle");
}

void PortChecker::take_input(const Beat& beat) {
  if (beat.stream == Stream::completion) return cqs_.complete(beat.completion());
  if (beat.stream == Stream::reply) return cqs_.reply(beat.reply(), tick_);
  if (beat.stream == Stream::setup) {
    const SliceSetup setup = beat.setup();
    setups_.push(setup);
    skipped_ += doorbells_.begin_setup(setup);
    if (!setup.present) ++removals_;
    if (setup.kind == ObjectKind::cq && doorbells_.holds(setup)) cqs_.begin_setup(setup);
    return;
  }
  const bool sure = doorbells_.ring(beat.uar(), tick_);
  const Ring ring = ring_of(beat.uar());
  const std::uint32_t handle = beat.uar().data & kUarHandleMask;
  if ((ring == Ring::arm || ring == Ring::arm_solicited) && handle < limits_.cqs) {
    ++arms_;
    cqs_.arm(handle, ring == Ring::arm ? Arm::any : Arm::solicited, sure, tick_);
  }
}

void PortChecker::take_output(const Beat& beat) {
  std::optional<std::string> expected;
  if (beat.stream == Stream::work) {
    expected = doorbells_.work(beat);
  } else if (beat.stream == Stream::reject) {
    expected = doorbells_.reject(beat);
  } else if (beat.stream != Stream::done) {
    expected = cqs_.output(beat, tick_);
    if (expected) fail(beat.stream, *expected, to_string(beat), beat.fields[0]);
  } else if (setups_.empty()) {
    expected = "nothing";
  } else {
    const SliceSetup setup = setups_.pop();
    cleared_ = true;
    doorbells_.end_setup(setup);
    if (setup.kind == ObjectKind::cq && doorbells_.holds(setup)) cqs_.end_setup(setup);
  }
  if (expected) fail(beat.stream, *expected, to_string(beat));
}

void PortChecker::note_waits(const Pins& pins) {
  const auto stream_if = [](bool condition, Stream stream) {
    return condition ? bit_of(stream) : 0;
  };
  StreamSet waiting =
      (pins.stalled() & kInputs) | stream_if(doorbells_.owed_work().has_value(), Stream::work) |
      stream_if(cqs_.owes_cqe(), Stream::cqe) | stream_if(cqs_.owes_index(), Stream::index) |
      stream_if(cqs_.owes_fault(), Stream::fault);
  if (cqs_.blocked()) waiting &= ~(bit_of(Stream::completion) | bit_of(Stream::cqe));
  waiting &= ~(pins.valid & kOutputs);
  for_each_stream(waiting & ~waiting_, [&](Stream stream) { since_[index_of(stream)] = tick_; });
  waiting_ = waiting;
}

Cycle PortChecker::bound() const {
  // From port to port there are several waits. Unseen are the queues of a removed object leaving
  // the ready FIFO, and the ends of timers that a notification has overtaken.
  const Cycle timers = moderation_.cycles == 0 ? 0 : std::min<Cycle>(arms_, moderation_.timers);
  return 4 * kLongestWait + std::min(8 * removals_, 2 * longest_fill(limits_)) + 4 * timers +
         (cleared_ ? 0 : longest_fill(limits_));
}

void PortChecker::check_waits(Cycle ahead, const char* actual) {
  if (tick_ + ahead <= bound()) return;
  const Cycle overdue = tick_ + ahead - bound();
  for_each_stream(waiting_ & ~bit_of(Stream::done), [&](Stream stream) {
    if (since_[index_of(stream)] >= overdue) return;
    const std::optional<Beat> work = doorbells_.owed_work();
    fail(stream,
         (stream == Stream::work && work ? to_string(*work) : "a transfer") +
             " (the bound on a wait)",
         actual);
  });
  if (const auto reject = doorbells_.owed_reject(overdue)) {
    fail(Stream::reject, to_string(*reject) + " (the bound on a wait)", actual);
  }
  const auto wake_up = cqs_.owed_wake_up();
  if (wake_up && wake_up->tick + moderation_.cycles < overdue) {
    fail(Stream::notify,
         fmt::format("{{cq={}}}, as it is armed and has an unread entry", wake_up->cq), actual,
         wake_up->cq);
  }
}

void PortChecker::fail(Stream stream, std::string expected, std::string actual,
                       std::optional<std::uint32_t> cq) {
  if (mismatch_) return;
  mismatch_ =
      Mismatch{cycle_,
               std::string(name_of(stream)),
               std::move(expected),
               std::move(actual),
               cq ? fmt::format("ports:    CQ {} {{{}}}\n", *cq, describe(cqs_.state(*cq))) : "",
               cq};
}

}  // namespace pvrdma::cosim
