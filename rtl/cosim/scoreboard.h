#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"
#include "model/slice/doorbell_unit.h"
#include "rtl/cosim/mismatch.h"
#include "rtl/cosim/rtl.h"
#include "rtl/cosim/step_history.h"
#include "rtl/cosim/timing.h"

namespace pvrdma::cosim {

/// Replays the steps that the RTL commits into the TLM units, and holds the RTL to their outputs.
///
/// The RTL chooses the order of steps and how long each takes, but every wait is bounded, and a
/// timer takes no longer than an input. With a stated latency, an input that meets no other takes
/// exactly that, give or take the tolerance, and a unit may not pause for longer.
class Scoreboard {
 public:
  Scoreboard(const SliceLimits& limits, const Moderation& moderation, Timing timing);
  Scoreboard(const Scoreboard&) = delete;
  Scoreboard& operator=(const Scoreboard&) = delete;

  void observe(const Pins& pins);
  /// The RTL has said that it can go without a clock from the edge last observed to `until`.
  void observe_sleep(Cycle until);
  void reset();

  /// The first one. After it, nothing more is observed.
  const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  /// No accepted input, step or output is outstanding.
  bool drained() const { return only_timers_remain() && cqs_.next_deadline() == kNoCycle; }
  bool only_timers_remain() const;
  /// What an unbroken stream of arms has held up beyond the bound, or nothing. It is no mismatch.
  std::string_view starved_by_arms() const { return starved_by_arms_; }

  const DoorbellUnit& doorbells() const { return doorbells_; }
  const CqUnit& cqs() const { return cqs_; }
  /// What the next commit of an input, or of a control step, would replay. Null if nothing.
  const Beat* accepted(Stream input) const;
  const CqControl* next_control() const;
  /// The oldest beat that an output owes. Null if none.
  const Beat* expected(Stream output) const;
  /// The outputs of the steps that were committed at the edge last observed.
  const std::vector<Beat>& decided() const { return decided_; }

 private:
  enum Unit : std::uint8_t { kDoorbells, kCqs };
  /// What can wait for a step.
  enum Source : std::uint8_t {
    kUar,
    kSetup,
    kDequeue,
    kReply,
    kCompletion,
    kControl,
    kTimer,
    kSources,
  };

  struct Accepted {
    Beat beat;
    Cycle offered = 0;
  };
  struct Control {
    CqControl control;
    Cycle offered = 0;
  };
  struct Expected {
    Beat beat;
    std::uint64_t order = 0;
    Cycle committed = 0;
    Cycle earliest = 0;
    Cycle latest = 0;
  };
  /// The step that has waited longest in a unit.
  struct Waiting {
    Cycle since = kNoCycle;
    Source source = kUar;
  };
  /// Where to look for the cause of a mismatch: at the steps of an entry, up to a cycle.
  struct Lead {
    std::optional<Entry> entry;
    std::string suspect;
    Cycle until = kNoCycle;
  };
  /// The steps that have gone ahead of a source since its own last one.
  struct Overtaken {
    Cycle by_others = 0;
    Cycle by_arms = 0;
  };

  void accept_inputs(const Pins& pins);
  void replay(DoorbellStep step);
  void replay(CqStep step);
  void replay_setup(const SliceSetup& setup);
  void replay_dequeue();
  void replay_timer();
  void replay_control();
  void replay_fill(Unit unit);
  std::optional<Beat> take(Source source);
  void expect_outputs(Unit unit);
  void check_output(Stream stream, const Pins& pins);
  void check_overdue(Cycle until, StreamSet streams, bool steps);
  void overtake(std::initializer_list<Source> sources, std::string_view step);

  /// kNoCycle if it has no step to take.
  Cycle waiting_since(Source source) const;
  Waiting waiting(Unit unit) const;
  std::optional<Entry> waiting_entry(Source source) const;
  Cycle output_due(Stream stream) const;
  Cycle step_due(Unit unit, Cycle since) const;
  Cycle latency(Unit unit) const { return timing_.latency + (unit == kCqs ? timing_.cq_extra : 0); }
  Cycle slack(Unit unit) const {
    return timing_.stated() ? std::max<Cycle>(latency(unit) - 1, 1) : kLongestWait;
  }
  /// Cycles from an input of the CQ unit to its commit, as measured. kNoCycle until then.
  Cycle cq_depth() const { return std::min(depth_[kCompletion], depth_[kReply]); }
  /// The same, once it has been measured often enough to know the longest.
  Cycle settled_cq_depth() const;
  std::string bound_text(Unit unit) const;
  std::string hazard(std::optional<Entry> entry, Cycle until) const;

  void fail(std::string_view stream, std::string expected, std::string actual,
            const Lead& lead = {std::nullopt, {}, kNoCycle});
  void fail_output(const Beat& actual, const Expected* expected);

  SliceLimits limits_;
  Timing timing_;
  std::vector<Beat> decided_;
  DoorbellUnit doorbells_;
  CqUnit cqs_;
  std::optional<Mismatch> mismatch_;
  std::string_view starved_by_arms_;
  StepHistory history_;
  /// The longest that an input has taken to commit when it had its unit to itself.
  std::array<Cycle, kSources> depth_;
  std::array<std::uint64_t, kSources> depth_samples_{};

  struct Progress {
    Cycle cycle = 0;
    StreamSet ready = kOutputs;
    StreamSet on_offer = 0;
    StreamSet expected = 0;
    StreamSet stalled = 0;
    Cycle wake = kNoCycle;
    std::array<Cycle, kInputStreams> offered{};
    std::array<Fifo<Accepted>, kInputStreams> accepted;
    Fifo<Control> controls;
    std::array<Fifo<Expected>, kStreams> outputs;
    /// The last cycle in which a stream moved or was held up.
    std::array<Cycle, kStreams> stream_busy{};
    /// The last cycle in which a unit committed or was held up.
    std::array<Cycle, 2> unit_busy{};
    std::array<bool, 2> has_committed{};
    std::array<Overtaken, kSources> overtaken{};
    /// The last beat that each stream moved, when, and when its step committed.
    std::array<Beat, kStreams> moved;
    std::array<Cycle, kStreams> moved_at{};
    std::array<Cycle, kStreams> moved_from{};
    Cycle dequeue_from = 0;
    Cycle unblocked = 0;
    std::array<std::uint64_t, 2> fills{};  ///< Since the unit's last set-up.
    std::uint64_t order = 0;
  } state_;
  Cycle step_offered_ = kNoCycle;  ///< Of the step being replayed, if it came from an input.
  std::size_t expected_so_far_ = 0;
};

}  // namespace pvrdma::cosim
