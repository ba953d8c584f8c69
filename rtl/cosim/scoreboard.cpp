#include "rtl/cosim/scoreboard.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pvrdma::cosim {
namespace {

constexpr StreamSet kCqOutputs = kOutputs - bit_of(Stream::work) - bit_of(Stream::reject);

/// The streams that an output may not overtake.
constexpr StreamSet must_follow(Stream stream) {
  switch (stream) {
    case Stream::index: return bit_of(Stream::cqe);
    case Stream::notify:
    case Stream::fault: return bit_of(Stream::cqe) | bit_of(Stream::index);
    case Stream::done: return kCqOutputs - bit_of(Stream::done);
    default: return 0;
  }
}

}  // namespace

std::string to_string(const Mismatch& mismatch) {
  return fmt::format("stream {}: expected {}, RTL gave {}", mismatch.stream, mismatch.expected,
                     mismatch.actual);
}

Scoreboard::Scoreboard(const SliceLimits& limits, const Moderation& moderation, Timing timing)
    : timing_(timing), doorbells_(limits, decided_), cqs_(moderation, decided_) {}

void Scoreboard::reset() {
  doorbells_.reset();
  cqs_.reset();
  decided_.clear();
  state_ = {};
}

bool Scoreboard::drained() const {
  return state_.expected == 0 && !cqs_.blocked() && waiting(kDoorbells).since == kNoCycle &&
         waiting(kCqs).since == kNoCycle;
}

const Beat* Scoreboard::accepted(Stream input) const {
  const Fifo<Accepted>& queue = state_.accepted[index_of(input)];
  return queue.empty() ? nullptr : &queue.front().beat;
}

const CqControl* Scoreboard::next_control() const {
  return state_.controls.empty() ? nullptr : &state_.controls.front().control;
}

void Scoreboard::observe(const Pins& pins) {
  if (mismatch_) return;
  const auto hold_up = [this](StreamSet stalled, Cycle cycle) {
    // Only the scheduler's stream may stall without holding up the doorbells.
    if ((stalled & ~bit_of(Stream::work)) != 0) state_.unit_busy[kDoorbells] = cycle;
    if ((stalled & kCqOutputs) != 0) {
      state_.unit_busy[kCqs] = cycle;
      stalled |= kCqOutputs;
    }
    for_each_stream(stalled, [&](Stream stream) { state_.stream_busy[index_of(stream)] = cycle; });
  };
  if (pins.cycle > state_.cycle + 1) hold_up(state_.expected & ~state_.ready, pins.cycle - 1);
  state_.cycle = pins.cycle;
  state_.ready = pins.ready;
  decided_.clear();
  expected_so_far_ = 0;

  accept_inputs(pins);
  if (pins.cq_step != CqStep::none) replay(pins.cq_step);
  if (pins.doorbell_step != DoorbellStep::none) replay(pins.doorbell_step);
  for_each_stream(pins.valid & kOutputs, [&](Stream stream) { check_output(stream, pins); });
  hold_up(pins.stalled() & kOutputs, pins.cycle);
  check_overdue(pins.cycle + 1, ~pins.valid, true);
}

void Scoreboard::observe_sleep(Cycle until) {
  const StreamSet work = bit_of(Stream::work);
  const bool free = (kOutputs & ~work & ~state_.ready) == 0;
  check_overdue(until, state_.ready & (free ? kOutputs : work), free);
}

void Scoreboard::accept_inputs(const Pins& pins) {
  for_each_stream(pins.valid & kInputs & ~state_.on_offer,
                  [&](Stream input) { state_.offered[index_of(input)] = pins.cycle; });
  for_each_stream(pins.moved() & kInputs, [&](Stream input) {
    state_.accepted[index_of(input)].push({pins.beat(input), state_.offered[index_of(input)]});
  });
  state_.on_offer = pins.stalled() & kInputs;
}

std::optional<Beat> Scoreboard::take(Stream input) {
  Fifo<Accepted>& queue = state_.accepted[index_of(input)];
  if (queue.empty()) {
    fail("commit", "one commit for each accepted input",
         fmt::format("an extra {}", name_of(input)));
    return std::nullopt;
  }
  step_offered_ = queue.front().offered;
  return queue.pop().beat;
}

void Scoreboard::replay(DoorbellStep step) {
  const Cycle next = state_.cycle + 1;
  switch (step) {
    case DoorbellStep::uar:
    case DoorbellStep::uar_dequeue:
      if (const auto beat = take(Stream::uar)) {
        if (doorbells_.waiting() == 0) state_.dequeue_from = next;
        if (const auto arm = doorbells_.ring(beat->uar())) state_.controls.push({*arm, next});
      }
      if (step == DoorbellStep::uar_dequeue) replay_dequeue();
      break;
    case DoorbellStep::setup:
      if (const auto beat = take(Stream::setup)) replay_setup(beat->setup());
      break;
    case DoorbellStep::dequeue: replay_dequeue(); break;
    case DoorbellStep::fill: ++state_.fills; break;
    default: fail("commit", "a step of the doorbell unit", std::to_string(static_cast<int>(step)));
  }
  expect_outputs(kDoorbells);
}

void Scoreboard::replay_setup(const SliceSetup& setup) {
  const std::uint64_t fills = std::exchange(state_.fills, 0);
  const std::uint32_t skipped = doorbells_.skipped_by(setup);
  if (fills > skipped) {
    return fail("commit",
                fmt::format("at most {} fills before {}", skipped, to_string(Beat(setup))),
                std::to_string(fills));
  }
  state_.controls.push({doorbells_.set_up(setup), state_.cycle + 1});
}

void Scoreboard::replay_dequeue() {
  if (doorbells_.waiting() == 0) return fail("commit", "no queue to have work", "a dequeue");
  doorbells_.dequeue();
  state_.dequeue_from = state_.cycle + 1;
}

void Scoreboard::replay(CqStep step) {
  switch (step) {
    case CqStep::control:
      if (state_.controls.empty()) return fail("commit", "no arm or set-up", "a control step");
      cqs_.control(state_.controls.pop().control);
      break;
    case CqStep::completion:
      if (cqs_.blocked()) return fail("commit", "a wait for the consumer index", "a completion");
      if (const auto beat = take(Stream::completion)) {
        cqs_.complete(beat->completion(), state_.cycle);
      }
      break;
    case CqStep::reply:
      if (const auto beat = take(Stream::reply)) cqs_.reply(beat->reply(), state_.cycle);
      break;
    case CqStep::timer: replay_timer(); break;
    case CqStep::fill: break;
    default: fail("commit", "a step of the CQ unit", std::to_string(static_cast<int>(step)));
  }
  expect_outputs(kCqs);
}

void Scoreboard::replay_timer() {
  const Cycle deadline = cqs_.next_deadline();
  if (deadline == kNoCycle) return fail("commit", "no timer to be running", "an expiry");
  const Cycle earliest = timing_.latency > 1 ? deadline + 1 : deadline;
  if (state_.cycle + timing_.tolerance < earliest) {
    return fail("commit", fmt::format("no expiry before cycle {}", earliest), "an expiry");
  }
  cqs_.expire();
}

void Scoreboard::expect_outputs(Unit unit) {
  const Cycle offered = std::exchange(step_offered_, kNoCycle);
  Cycle earliest = 0;
  Cycle latest = state_.cycle + slack();
  if (offered != kNoCycle) {
    earliest = offered + timing_.latency;
    if (state_.unit_busy[unit] < offered) latest = earliest;
  }
  for (; expected_so_far_ < decided_.size(); ++expected_so_far_) {
    const Beat& beat = decided_[expected_so_far_];
    state_.outputs[index_of(beat.stream)].push({beat, state_.order, earliest, latest});
    state_.expected |= bit_of(beat.stream);
  }
  ++state_.order;
  state_.unit_busy[unit] = state_.cycle;
}

void Scoreboard::check_output(Stream stream, const Pins& pins) {
  const Beat& actual = pins.beat(stream);
  Fifo<Expected>& queue = state_.outputs[index_of(stream)];
  if (queue.empty()) return fail(name_of(stream), "nothing", to_string(actual));
  const Expected& expected = queue.front();
  if (actual != expected.beat) {
    return fail(name_of(stream), to_string(expected.beat), to_string(actual));
  }
  if (state_.cycle + timing_.tolerance < expected.earliest) {
    return fail(name_of(stream),
                fmt::format("{} at cycle {} (slice.latency_cycles is {})", to_string(actual),
                            expected.earliest, timing_.latency),
                "it early");
  }
  for_each_stream(must_follow(stream) & state_.expected, [&](Stream other) {
    const Expected& ahead = state_.outputs[index_of(other)].front();
    if (ahead.order > expected.order) return;
    fail(name_of(stream), fmt::format("{} {} first", name_of(other), to_string(ahead.beat)),
         to_string(actual));
  });
  if ((pins.ready & bit_of(stream)) == 0) return;
  queue.drop_front();
  if (queue.empty()) state_.expected &= ~bit_of(stream);
  state_.stream_busy[index_of(stream)] = state_.cycle;
}

Scoreboard::Waiting Scoreboard::waiting(Unit unit) const {
  Waiting longest;
  const auto consider = [&longest](Cycle since, std::string_view name) {
    if (since < longest.since) longest = {since, name};
  };
  const auto consider_input = [&](Stream input, std::string_view name) {
    const Fifo<Accepted>& queue = state_.accepted[index_of(input)];
    if (!queue.empty()) return consider(queue.front().offered, name);
    if ((state_.on_offer & bit_of(input)) != 0) consider(state_.offered[index_of(input)], name);
  };
  if (unit == kDoorbells) {
    consider_input(Stream::uar, "doorbell");
    consider_input(Stream::setup, "set-up");
    if (doorbells_.waiting() > 0 && (state_.expected & bit_of(Stream::work)) == 0) {
      consider(std::max(state_.dequeue_from, state_.stream_busy[index_of(Stream::work)]),
               "dequeue");
    }
  } else {
    consider_input(Stream::reply, "reply");
    if (!cqs_.blocked()) consider_input(Stream::completion, "completion");
    if (!state_.controls.empty()) consider(state_.controls.front().offered, "arm or set-up");
    consider(cqs_.next_deadline(), "timer");
  }
  return longest;
}

Cycle Scoreboard::output_due(Stream stream) const {
  return std::max(state_.outputs[index_of(stream)].front().latest,
                  state_.stream_busy[index_of(stream)] + slack());
}

void Scoreboard::check_overdue(Cycle until, StreamSet streams, bool steps) {
  const auto overdue = [&](std::string_view stream, const std::string& what, Cycle due) {
    fail(stream,
         fmt::format("{} by cycle {} (slice.latency_cycles is {})", what, due + timing_.tolerance,
                     timing_.latency),
         until > state_.cycle + 1 ? "idle" : "nothing");
  };
  for_each_stream(streams & state_.expected, [&](Stream stream) {
    const Cycle due = output_due(stream);
    if (due + timing_.tolerance >= until) return;
    overdue(name_of(stream), to_string(state_.outputs[index_of(stream)].front().beat), due);
  });
  if (!steps) return;
  for (const Unit unit : {kDoorbells, kCqs}) {
    const Waiting step = waiting(unit);
    if (step.since == kNoCycle) continue;
    const Cycle due = std::max(step.since + timing_.latency - 1, state_.unit_busy[unit] + slack());
    if (due + timing_.tolerance >= until) continue;
    overdue("commit", fmt::format("the {} of cycle {}", step.name, step.since), due);
  }
}

void Scoreboard::fail(std::string_view stream, std::string expected, std::string actual) {
  if (mismatch_) return;
  mismatch_ = Mismatch{state_.cycle, std::string(stream), std::move(expected), std::move(actual)};
}

}  // namespace pvrdma::cosim
