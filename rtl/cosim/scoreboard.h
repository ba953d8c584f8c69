#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"
#include "model/slice/doorbell_unit.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

struct Mismatch {
  Cycle cycle = 0;
  std::string stream;
  std::string expected;
  std::string actual;
};

/// Such as "stream index: expected {cq=0 producer=2}, RTL gave {cq=0 producer=3}".
std::string to_string(const Mismatch& mismatch);

/// Replays the steps that the RTL commits into the TLM units, and holds the RTL to their outputs.
///
/// The RTL chooses the order of steps. It may not leave a unit idle while it has a step to take,
/// and an input that meets no other takes exactly the latency, give or take the tolerance.
class Scoreboard {
 public:
  struct Timing {
    Cycle latency = 2;
    Cycle tolerance = 0;
  };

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
  bool drained() const;

  const DoorbellUnit& doorbells() const { return doorbells_; }
  const CqUnit& cqs() const { return cqs_; }
  /// What the next commit of an input, or of a control step, would replay. Null if nothing.
  const Beat* accepted(Stream input) const;
  const CqControl* next_control() const;
  /// The outputs of the steps that were committed at the edge last observed.
  const std::vector<Beat>& decided() const { return decided_; }

 private:
  enum Unit : std::uint8_t { kDoorbells, kCqs };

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
    Cycle earliest = 0;
    Cycle latest = 0;
  };
  /// The step that has waited longest in a unit.
  struct Waiting {
    Cycle since = kNoCycle;
    std::string_view name;
  };

  void accept_inputs(const Pins& pins);
  void replay(DoorbellStep step);
  void replay(CqStep step);
  void replay_setup(const SliceSetup& setup);
  void replay_dequeue();
  void replay_timer();
  std::optional<Beat> take(Stream input);
  void expect_outputs(Unit unit);
  void check_output(Stream stream, const Pins& pins);
  void check_overdue(Cycle until, StreamSet streams, bool steps);

  Waiting waiting(Unit unit) const;
  Cycle output_due(Stream stream) const;
  Cycle slack() const { return std::max<Cycle>(timing_.latency - 1, 1); }
  void fail(std::string_view stream, std::string expected, std::string actual);

  Timing timing_;
  std::vector<Beat> decided_;
  DoorbellUnit doorbells_;
  CqUnit cqs_;
  std::optional<Mismatch> mismatch_;

  struct Progress {
    Cycle cycle = 0;
    StreamSet ready = kOutputs;
    StreamSet on_offer = 0;
    StreamSet expected = 0;
    std::array<Cycle, kInputStreams> offered{};
    std::array<Fifo<Accepted>, kInputStreams> accepted;
    Fifo<Control> controls;
    std::array<Fifo<Expected>, kStreams> outputs;
    /// The last cycle in which a stream moved or was held up.
    std::array<Cycle, kStreams> stream_busy{};
    /// The last cycle in which a unit committed or was held up.
    std::array<Cycle, 2> unit_busy{};
    Cycle dequeue_from = 0;
    std::uint64_t fills = 0;  ///< Since the last set-up.
    std::uint64_t order = 0;
  } state_;
  Cycle step_offered_ = kNoCycle;  ///< Of the step being replayed, if it came from an input.
  std::size_t expected_so_far_ = 0;
};

}  // namespace pvrdma::cosim
