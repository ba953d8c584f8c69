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

/// After this many cycles without a step or a stall, a unit is taken to be empty.
constexpr Cycle kCyclesToEmpty = 16;
/// An arbiter that polls its inputs in turn takes longer for some lone inputs than for others.
constexpr std::uint64_t kDepthSamples = 32;

// By Scoreboard::Source.
constexpr auto kSourceNames = std::to_array<std::string_view>(
    {"doorbell", "set-up", "dequeue", "reply", "completion", "arm or set-up", "timer"});
constexpr std::array kSourceStreams{Stream::uar, Stream::setup, Stream::work, Stream::reply,
                                    Stream::completion};

}  // namespace

Scoreboard::Scoreboard(const SliceLimits& limits, const Moderation& moderation, Timing timing)
    : limits_(limits), timing_(timing), doorbells_(limits, decided_), cqs_(moderation, decided_) {
  depth_.fill(kNoCycle);
}

void Scoreboard::reset() {
  doorbells_.reset();
  cqs_.reset();
  decided_.clear();
  history_.add({.cycle = state_.cycle + 1, .name = "reset"});
  state_ = {};
}

bool Scoreboard::only_timers_remain() const {
  return state_.expected == 0 && !cqs_.blocked() && waiting(kDoorbells).since == kNoCycle &&
         std::min({waiting_since(kReply), waiting_since(kCompletion), waiting_since(kControl)}) ==
             kNoCycle;
}

const Beat* Scoreboard::accepted(Stream input) const {
  const Fifo<Accepted>& queue = state_.accepted[index_of(input)];
  return queue.empty() ? nullptr : &queue.front().beat;
}

const CqControl* Scoreboard::next_control() const {
  return state_.controls.empty() ? nullptr : &state_.controls.front().control;
}

const Beat* Scoreboard::expected(Stream output) const {
  const Fifo<Expected>& queue = state_.outputs[index_of(output)];
  return queue.empty() ? nullptr : &queue.front().beat;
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
  state_.stalled = pins.stalled() & kOutputs;
  state_.wake = pins.wake;
  decided_.clear();
  expected_so_far_ = 0;

  accept_inputs(pins);
  const bool was_blocked = cqs_.blocked();
  // In a deeper CQ unit, an arm, a set-up or a fill may await its turn, and hold up the doorbells.
  if (timing_.cq_extra > 0 && (!state_.controls.empty() || state_.fills[kDoorbells] > 0) &&
      waiting(kCqs).since <= pins.cycle) {
    state_.unit_busy[kDoorbells] = pins.cycle;
  }
  if (pins.cq_step != CqStep::none) replay(pins.cq_step);
  // Nor can it admit a completion before the blocked one has committed.
  if (timing_.cq_extra > 0 && was_blocked) state_.unblocked = pins.cycle + 1;
  if (pins.doorbell_step != DoorbellStep::none) replay(pins.doorbell_step);
  for_each_stream(pins.valid & kOutputs, [&](Stream stream) { check_output(stream, pins); });
  hold_up(state_.stalled, pins.cycle);
  check_overdue(pins.cycle + 1, ~pins.valid, true);
}

void Scoreboard::observe_sleep(Cycle until) {
  const StreamSet work = bit_of(Stream::work);
  const bool free = (kOutputs & ~work & ~state_.ready) == 0;
  const Cycle deadline = cqs_.next_deadline();
  if (free && state_.wake != kNoCycle && state_.wake > std::max(deadline, state_.cycle + 1)) {
    fail("wake", fmt::format("cycle {}, when the timer ends", deadline),
         fmt::format("cycle {}", state_.wake), {waiting_entry(kTimer)});
  }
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

std::optional<Beat> Scoreboard::take(Source source) {
  const Stream input = kSourceStreams[source];
  Fifo<Accepted>& queue = state_.accepted[index_of(input)];
  if (queue.empty()) {
    fail("commit", "one commit for each accepted input",
         fmt::format("an extra {}", name_of(input)));
    return std::nullopt;
  }
  const Accepted taken = queue.pop();
  const Unit unit = source < kReply ? kDoorbells : kCqs;
  step_offered_ = taken.offered;
  if (state_.has_committed[unit] && state_.unit_busy[unit] + kCyclesToEmpty < taken.offered) {
    const Cycle took = state_.cycle - taken.offered;
    depth_[source] = depth_[source] == kNoCycle ? took : std::max(depth_[source], took);
    ++depth_samples_[source];
  }
  state_.overtaken[source] = {};
  history_.add(
      {state_.cycle, kSourceNames[source], entry_of(taken.beat), taken.beat, unit == kCqs});
  return taken.beat;
}

void Scoreboard::replay(DoorbellStep step) {
  const Cycle next = state_.cycle + 1;
  switch (step) {
    case DoorbellStep::uar:
    case DoorbellStep::uar_dequeue:
      overtake({kSetup, kDequeue}, "doorbells");
      if (const auto beat = take(kUar)) {
        if (doorbells_.waiting() == 0) state_.dequeue_from = next;
        if (const auto arm = doorbells_.ring(beat->uar())) state_.controls.push({*arm, next});
      }
      if (step == DoorbellStep::uar_dequeue) replay_dequeue();
      break;
    case DoorbellStep::setup:
      if (const auto beat = take(kSetup)) replay_setup(beat->setup());
      break;
    case DoorbellStep::dequeue: replay_dequeue(); break;
    case DoorbellStep::fill: replay_fill(kDoorbells); break;
    default: fail("commit", "a step of the doorbell unit", std::to_string(static_cast<int>(step)));
  }
  expect_outputs(kDoorbells);
}

void Scoreboard::replay_setup(const SliceSetup& setup) {
  const std::uint64_t fills = std::exchange(state_.fills[kDoorbells], 0);
  const std::uint32_t skipped = doorbells_.skipped_by(setup);
  if (fills > skipped) {
    return fail("commit",
                fmt::format("at most {} fills before {}", skipped, to_string(Beat(setup))),
                std::to_string(fills));
  }
  state_.controls.push({doorbells_.set_up(setup), state_.cycle + 1});
}

void Scoreboard::replay_fill(Unit unit) {
  const std::uint32_t most =
      unit == kCqs ? limits_.cqs : std::max({limits_.qps, limits_.cqs, limits_.srqs});
  if (++state_.fills[unit] > most) fail("commit", fmt::format("at most {} fills", most), "more");
  if (unit == kDoorbells) state_.overtaken[kSetup] = {};
  // The units may share the RAM that is being filled.
  if (!timing_.stated()) state_.unit_busy.fill(state_.cycle);
}

void Scoreboard::replay_dequeue() {
  if (doorbells_.waiting() == 0) return fail("commit", "no queue to have work", "a dequeue");
  const std::size_t outputs = decided_.size();
  doorbells_.dequeue();
  state_.dequeue_from = state_.cycle + 1;
  state_.overtaken[kDequeue] = {};
  history_.add({state_.cycle, kSourceNames[kDequeue],
                decided_.size() > outputs ? entry_of(decided_.back()) : std::nullopt});
}

void Scoreboard::replay(CqStep step) {
  switch (step) {
    case CqStep::control: replay_control(); break;
    case CqStep::completion:
      if (cqs_.blocked()) return fail("commit", "a wait for the consumer index", "a completion");
      overtake({kReply, kControl, kTimer}, "completions");
      if (const auto beat = take(kCompletion)) cqs_.complete(beat->completion(), state_.cycle);
      break;
    case CqStep::reply:
      if (const auto beat = take(kReply)) cqs_.reply(beat->reply(), state_.cycle);
      break;
    case CqStep::timer: replay_timer(); break;
    case CqStep::fill: replay_fill(kCqs); break;
    default: fail("commit", "a step of the CQ unit", std::to_string(static_cast<int>(step)));
  }
  // The doorbell unit may have nowhere to put the next arm or set-up.
  if (!timing_.stated() && (step == CqStep::control || !state_.controls.empty())) {
    state_.unit_busy[kDoorbells] = state_.cycle;
  }
  expect_outputs(kCqs);
}

void Scoreboard::replay_control() {
  using Action = CqControl::Action;
  if (state_.controls.empty()) return fail("commit", "no arm or set-up", "a control step");
  const std::optional<Entry> entry = waiting_entry(kControl);
  const CqControl control = state_.controls.pop().control;
  const bool arms = control.action == Action::arm || control.action == Action::arm_solicited;
  if (arms) overtake({kReply, kCompletion, kTimer}, {});
  if (!arms) state_.fills[kCqs] = 0;
  state_.overtaken[kControl] = {};
  if (entry) history_.add({state_.cycle, arms ? "arm" : "set-up", entry, std::nullopt, true});
  cqs_.control(control);
}

Cycle Scoreboard::settled_cq_depth() const {
  const auto settled = [this](Source source) {
    return depth_samples_[source] >= kDepthSamples ? depth_[source] : kNoCycle;
  };
  return std::min(settled(kCompletion), settled(kReply));
}

// A timer that ends is one more input of the unit, valid from its deadline. So it cannot commit
// sooner than an input could, and if it has the unit to itself it cannot take longer than one does.
// The tolerance has no part in this, or a timer that is a cycle out would hide in it.
void Scoreboard::replay_timer() {
  const Cycle deadline = cqs_.next_deadline();
  if (deadline == kNoCycle) return fail("commit", "no timer to be running", "an expiry");
  const std::optional<Entry> entry = waiting_entry(kTimer);
  const Cycle earliest = deadline + (cq_depth() == 0 || cq_depth() == kNoCycle ? 0 : 1);
  if (state_.cycle < earliest) {
    return fail("commit", fmt::format("no expiry before cycle {}", earliest), "an expiry", {entry});
  }
  const Cycle depth = settled_cq_depth();
  const bool alone = state_.unit_busy[kCqs] + kCyclesToEmpty < deadline;
  if (alone && depth != kNoCycle && state_.cycle > deadline + std::max<Cycle>(depth, 1)) {
    return fail("commit",
                fmt::format("the timer of cycle {} by cycle {}, as an input takes {} to commit",
                            deadline, deadline + std::max<Cycle>(depth, 1), depth),
                "it late", {entry});
  }
  state_.overtaken[kTimer] = {};
  history_.add({state_.cycle, kSourceNames[kTimer], entry, std::nullopt, true});
  cqs_.expire();
}

// Only doorbells, arms and completions can come without end. The other steps each answer an earlier
// one, or a command, so they may go first for as long as they last. No `step` stands for arms.
void Scoreboard::overtake(std::initializer_list<Source> sources, std::string_view step) {
  if ((state_.stalled & ~bit_of(Stream::work)) != 0) return;
  for (const Source source : sources) {
    const Cycle since = waiting_since(source);
    if (since > state_.cycle) continue;
    Overtaken& overtaken = state_.overtaken[source];
    if (step.empty()) {
      if (++overtaken.by_arms > kLongestWait) starved_by_arms_ = kSourceNames[source];
    } else if (++overtaken.by_others > kLongestWait) {
      fail("commit",
           fmt::format("the {} of cycle {} after at most {} other steps", kSourceNames[source],
                       since, kLongestWait),
           fmt::format("{} {} ahead of it", overtaken.by_others, step),
           {waiting_entry(source),
            fmt::format("suspect:  starvation: {} always win the arbitration\n", step)});
    }
  }
}

void Scoreboard::expect_outputs(Unit unit) {
  const Cycle offered = std::exchange(step_offered_, kNoCycle);
  Cycle earliest = 0;
  Cycle latest = state_.cycle + slack(unit);
  if (offered != kNoCycle && timing_.stated()) {
    earliest = offered + latency(unit);
    if (state_.unit_busy[unit] < offered) latest = earliest;
  }
  for (; expected_so_far_ < decided_.size(); ++expected_so_far_) {
    const Beat& beat = decided_[expected_so_far_];
    state_.outputs[index_of(beat.stream)].push(
        {beat, state_.order, state_.cycle, earliest, latest});
    state_.expected |= bit_of(beat.stream);
  }
  ++state_.order;
  state_.unit_busy[unit] = state_.cycle;
  state_.has_committed[unit] = true;
}

void Scoreboard::check_output(Stream stream, const Pins& pins) {
  const Beat& actual = pins.beat(stream);
  Fifo<Expected>& queue = state_.outputs[index_of(stream)];
  if (queue.empty()) return fail_output(actual, nullptr);
  const Expected& expected = queue.front();
  if (actual != expected.beat) return fail_output(actual, &expected);
  if (state_.cycle + timing_.tolerance < expected.earliest) {
    return fail(name_of(stream),
                fmt::format("{} at cycle {} ({})", to_string(actual), expected.earliest,
                            bound_text((bit_of(stream) & kCqOutputs) != 0 ? kCqs : kDoorbells)),
                "it early", {entry_of(actual)});
  }
  for_each_stream(must_follow(stream) & state_.expected, [&](Stream other) {
    const Expected& ahead = state_.outputs[index_of(other)].front();
    if (ahead.order > expected.order) return;
    fail(name_of(stream), fmt::format("{} {} first", name_of(other), to_string(ahead.beat)),
         to_string(actual), {entry_of(ahead.beat)});
  });
  if ((pins.ready & bit_of(stream)) == 0) return;
  state_.moved_from[index_of(stream)] = expected.committed;
  queue.drop_front();
  if (queue.empty()) state_.expected &= ~bit_of(stream);
  state_.stream_busy[index_of(stream)] = state_.cycle;
  state_.moved[index_of(stream)] = actual;
  state_.moved_at[index_of(stream)] = state_.cycle;
}

[[gnu::always_inline]] inline Cycle Scoreboard::waiting_since(Source source) const {
  if (source == kTimer) return cqs_.next_deadline();
  if (source == kControl) {
    return state_.controls.empty() ? kNoCycle : state_.controls.front().offered;
  }
  const Stream stream = kSourceStreams[source];
  if (source == kDequeue) {
    if (doorbells_.waiting() == 0 || (state_.expected & bit_of(stream)) != 0) return kNoCycle;
    return std::max(state_.dequeue_from, state_.stream_busy[index_of(stream)]);
  }
  if (source == kCompletion && cqs_.blocked()) return kNoCycle;
  const Fifo<Accepted>& queue = state_.accepted[index_of(stream)];
  if (queue.empty() && (state_.on_offer & bit_of(stream)) == 0) return kNoCycle;
  const Cycle offered = queue.empty() ? state_.offered[index_of(stream)] : queue.front().offered;
  return std::max(offered, source == kCompletion ? state_.unblocked : 0);
}

Scoreboard::Waiting Scoreboard::waiting(Unit unit) const {
  Waiting longest;
  const auto consider = [&](auto... sources) {
    for (const Waiting each : {Waiting{waiting_since(sources), sources}...}) {
      if (each.since < longest.since) longest = each;
    }
  };
  if (unit == kDoorbells) {
    consider(kUar, kSetup, kDequeue);
  } else {
    consider(kReply, kCompletion, kControl, kTimer);
  }
  return longest;
}

std::optional<Entry> Scoreboard::waiting_entry(Source source) const {
  if (source == kDequeue) return std::nullopt;
  if (source == kTimer) return Entry{ObjectKind::cq, cqs_.next_timer_cq()};
  if (source == kControl) {
    if (next_control()->action == CqControl::Action::acknowledge) return std::nullopt;
    return Entry{ObjectKind::cq, next_control()->cq};
  }
  const Beat* beat = accepted(kSourceStreams[source]);
  return beat != nullptr ? entry_of(*beat) : std::nullopt;
}

Cycle Scoreboard::output_due(Stream stream) const {
  const Unit unit = (bit_of(stream) & kCqOutputs) != 0 ? kCqs : kDoorbells;
  return std::max(state_.outputs[index_of(stream)].front().latest,
                  state_.stream_busy[index_of(stream)] + slack(unit));
}

Cycle Scoreboard::step_due(Unit unit, Cycle since) const {
  const Cycle busy = state_.unit_busy[unit];
  if (timing_.stated()) return std::max(since + latency(unit) - 1, busy + slack(unit));
  // The RTL may clear its tables without saying so: all after a reset, or some for a set-up.
  const bool may_fill =
      !state_.has_committed[unit] || waiting_since(kSetup) != kNoCycle || !state_.controls.empty();
  return std::max(since, busy) + kLongestWait + (may_fill ? longest_fill(limits_) : 0);
}

void Scoreboard::check_overdue(Cycle until, StreamSet streams, bool steps) {
  const auto overdue = [&](std::string_view stream, const std::string& what, Cycle due, Unit unit,
                           const Lead& lead) {
    fail(stream,
         fmt::format("{} by cycle {} ({})", what, due + timing_.tolerance, bound_text(unit)),
         until > state_.cycle + 1 ? "idle" : "nothing", lead);
  };
  for_each_stream(streams & state_.expected, [&](Stream stream) {
    const Cycle due = output_due(stream);
    if (due + timing_.tolerance >= until) return;
    const Expected& missing = state_.outputs[index_of(stream)].front();
    const std::optional<Entry> entry = entry_of(missing.beat);
    overdue(name_of(stream), to_string(missing.beat), due,
            (bit_of(stream) & kCqOutputs) != 0 ? kCqs : kDoorbells,
            {entry, hazard(entry, missing.committed), missing.committed});
  });
  if (!steps) return;
  for (const Unit unit : {kDoorbells, kCqs}) {
    if (state_.unit_busy[unit] + slack(unit) >= until) continue;
    const Waiting step = waiting(unit);
    if (step.since == kNoCycle) continue;
    const Cycle due = step_due(unit, step.since);
    if (due + timing_.tolerance >= until) continue;
    overdue("commit", fmt::format("the {} of cycle {}", kSourceNames[step.source], step.since), due,
            unit, {waiting_entry(step.source)});
  }
}

std::string Scoreboard::bound_text(Unit unit) const {
  if (!timing_.stated()) return "the bound on a wait";
  std::string stated = fmt::format("slice.latency_cycles is {}", timing_.latency);
  if (unit != kCqs) return stated;
  return fmt::format("{}, and slice.cq_extra_cycles is {} for this RTL", stated, timing_.cq_extra);
}

std::string Scoreboard::hazard(std::optional<Entry> entry, Cycle until) const {
  if (!entry) return {};
  const Cycle depth = entry->kind == ObjectKind::cq ? cq_depth() : depth_[kUar];
  return history_.hazard(*entry, until, depth == kNoCycle ? 1 : std::max<Cycle>(depth, 1));
}

void Scoreboard::fail_output(const Beat& actual, const Expected* expected) {
  const std::size_t stream = index_of(actual.stream);
  Lead lead{entry_of(actual)};
  // A hazard can repeat a beat too, but only by way of a second step on its entry.
  if (state_.moved_at[stream] + 1 == state_.cycle && state_.moved[stream] == actual &&
      !history_.stepped(lead.entry, state_.moved_from[stream] + 1, state_.cycle - 1)) {
    lead.suspect = fmt::format("suspect:  a stuck valid: the same beat moved at cycle {}\n",
                               state_.moved_at[stream]);
  } else {
    if (expected != nullptr) lead = {entry_of(expected->beat), {}, expected->committed};
    lead.suspect = hazard(lead.entry, lead.until);
  }
  fail(name_of(actual.stream), expected != nullptr ? to_string(expected->beat) : "nothing",
       to_string(actual), lead);
}

void Scoreboard::fail(std::string_view stream, std::string expected, std::string actual,
                      const Lead& lead) {
  if (mismatch_) return;
  mismatch_ = Mismatch{state_.cycle, std::string(stream), std::move(expected), std::move(actual),
                       history_.recent(lead.entry, lead.until)};
  if (lead.entry) mismatch_->context += describe(*lead.entry, doorbells_, cqs_);
  mismatch_->context += lead.suspect;
  if (lead.entry && lead.entry->kind == ObjectKind::cq) mismatch_->cq = lead.entry->handle;
}

}  // namespace pvrdma::cosim
