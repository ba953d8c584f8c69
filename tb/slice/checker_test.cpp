// Tests of the checkers, on the shipped RTL with something changed at its pins.

#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "rtl/cosim/rtl_slice_factory.h"
#include "rtl/verify/bench.h"
#include "rtl/verify/latency.h"
#include "tb/slice/slice_rig.h"

namespace pvrdma::cosim {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Clocks the RTL once, and may change the pins before and after.
using PinChange = std::function<void(Rtl&, Pins&)>;

class ChangedRtl final : public Rtl {
 public:
  /// Each instance gets a copy of `change`, with its state. It replaces the build made before.
  static const RtlBuild& build(const RtlBuild& original, PinChange change) {
    static const RtlBuild* the_original = nullptr;
    static PinChange the_change;
    static RtlBuild changed;
    the_original = &original;
    the_change = std::move(change);
    changed = original;
    changed.make = [](const RtlOptions& options) -> std::unique_ptr<Rtl> {
      return std::make_unique<ChangedRtl>(the_original->make(options), the_change);
    };
    return changed;
  }

  ChangedRtl(std::unique_ptr<Rtl> rtl, PinChange change)
      : rtl_(std::move(rtl)), change_(std::move(change)) {}

  void clock(Pins& pins) override { change_(*rtl_, pins); }
  void reset() override { rtl_->reset(); }
  void add_coverage(CoverageCounts& counts) override { rtl_->add_coverage(counts); }

 private:
  std::unique_ptr<Rtl> rtl_;
  PinChange change_;
};

void unchanged(Rtl& rtl, Pins& pins) { rtl.clock(pins); }

PinChange without_commits(PinChange change) {
  return [change = std::move(change)](Rtl& rtl, Pins& pins) {
    change(rtl, pins);
    pins.doorbell_step = DoorbellStep::none;
    pins.cq_step = CqStep::none;
  };
}

PinChange without_idle(PinChange change) {
  return [change = std::move(change)](Rtl& rtl, Pins& pins) {
    change(rtl, pins);
    pins.idle = pins.idle_after = false;
    pins.wake = kNoCycle;
  };
}

PinChange timer_out_by(int cycles) {
  return [cycles](Rtl& rtl, Pins& pins) {
    const Moderation moderation = pins.moderation;
    if (moderation.cycles > 2) pins.moderation.cycles += static_cast<std::uint32_t>(cycles);
    rtl.clock(pins);
    pins.moderation = moderation;
  };
}

/// The RTL's beats on `stream` are taken from it, and never shown.
PinChange losing(Stream stream) {
  return [stream](Rtl& rtl, Pins& pins) {
    rtl.clock(pins);
    pins.valid &= ~bit_of(stream);
  };
}

struct Findings {
  std::string mismatch;  ///< Empty if there was none.
  Cycle cycle = 0;
  Remarks remarks;
};

Findings findings_of(const PinChange& change, std::uint64_t first_seed, std::uint64_t last_seed,
                     const BenchOptions& options = {}, const RtlBuild& original = small_rtl()) {
  const RtlBuild& build = ChangedRtl::build(original, change);
  Findings findings;
  for (std::uint64_t seed = first_seed; seed <= last_seed; ++seed) {
    const SeedResult result = run_seed(build, seed, options);
    findings.remarks.add(result.remarks);
    if (result.mismatch) return {to_string(*result.mismatch), result.mismatch->cycle};
  }
  return findings;
}

TEST(Checker, RtlWithoutIdlePassesWithARemark) {
  const Findings findings = findings_of(without_idle(unchanged), 1, 23);
  EXPECT_EQ(findings.mismatch, "");
  EXPECT_TRUE(findings.remarks.no_idle);
  EXPECT_FALSE(findings.remarks.no_commit);
}

TEST(Checker, RtlThatIdlesButNeverWakesPassesWithARemark) {
  const auto never_wakes = [](Rtl& rtl, Pins& pins) {
    rtl.clock(pins);
    pins.wake = kNoCycle;
  };
  const Findings findings = findings_of(never_wakes, 1, 24);
  EXPECT_EQ(findings.mismatch, "");
  EXPECT_TRUE(findings.remarks.no_wake);
}

TEST(Checker, OnlyTheShippedRtlMustBeIdleWhileItWaitsForATimer) {
  const auto stays_busy = [](Rtl& rtl, Pins& pins) {
    rtl.clock(pins);
    if (pins.wake != kNoCycle) pins.idle = pins.idle_after = false;
    pins.wake = kNoCycle;
  };
  EXPECT_EQ(findings_of(stays_busy, 1, 21).mismatch, "");
  EXPECT_THAT(findings_of(stays_busy, 1, 21, {.prompt_idle = true}).mismatch,
              HasSubstr("idle while it only waits"));
}

TEST(Checker, RtlWithoutCommitsPassesWithARemark) {
  for (const PinChange& rest : {PinChange(unchanged), without_idle(unchanged)}) {
    const Findings findings = findings_of(without_commits(rest), 1, 23);
    EXPECT_EQ(findings.mismatch, "");
    EXPECT_TRUE(findings.remarks.no_commit);
  }
}

TEST(Checker, ThePortsAloneShowALostBeat) {
  for (const Stream stream : {Stream::work, Stream::reject, Stream::cqe, Stream::index,
                              Stream::notify, Stream::fault, Stream::done}) {
    EXPECT_NE(findings_of(without_commits(losing(stream)), 1, 28).mismatch, "") << name_of(stream);
  }
}

TEST(Checker, ThePortsAloneShowAWrongField) {
  const std::array fields{std::pair{Stream::work, 1},  std::pair{Stream::reject, 3},
                          std::pair{Stream::cqe, 1},   std::pair{Stream::cqe, 3},
                          std::pair{Stream::cqe, 4},   std::pair{Stream::index, 1},
                          std::pair{Stream::notify, 0}};
  for (const auto& field : fields) {
    const auto flips = [field](Rtl& rtl, Pins& pins) {
      rtl.clock(pins);
      pins.beat(field.first).fields.at(field.second) ^= 1;
    };
    EXPECT_THAT(findings_of(without_commits(flips), 1, 20).mismatch,
                HasSubstr("stream " + std::string(name_of(field.first))));
  }
}

TEST(Checker, ATimerThatIsACycleLateFailsWhateverTheTolerance) {
  const BenchOptions tolerant{.timing = {.latency = 3, .tolerance = 8}};
  EXPECT_EQ(findings_of(unchanged, 1, 21, tolerant).mismatch, "");
  EXPECT_THAT(findings_of(timer_out_by(1), 1, 21, tolerant).mismatch, HasSubstr("timer"));
  EXPECT_THAT(findings_of(without_idle(timer_out_by(1)), 1, 21, tolerant).mismatch,
              HasSubstr("RTL gave it late"));
}

TEST(Checker, ATimerThatEndsBeforeItsDeadlineFails) {
  EXPECT_THAT(findings_of(timer_out_by(-2), 1, 21).mismatch, HasSubstr("no expiry before"));
}

TEST(Checker, WithoutCommitsTheMeasuredLatenciesShowALateTimer) {
  EXPECT_TRUE(check_latencies(large_rtl(), {}, true).passed);
  const Check late = check_latencies(ChangedRtl::build(large_rtl(), timer_out_by(1)), {}, true);
  EXPECT_FALSE(late.passed);
  EXPECT_THAT(late.details, HasSubstr("a timer notifies"));
}

TEST(Checker, TheShippedRtlKeepsToItsStatedLatencyWithNoRemark) {
  const BenchOptions strict{.timing = timing_of({.latency_stated = true}, small_rtl()),
                            .prompt_idle = true};
  const Findings findings = findings_of(unchanged, 1, 23, strict);
  EXPECT_EQ(findings.mismatch, "");
  EXPECT_THAT(warnings(findings.remarks), testing::IsEmpty());
}

TEST(Checker, TheShippedRtlAndTheTlmSliceHaveTheSameLatencies) {
  const std::string summary = check_latencies(large_rtl(), {}, false).summary;
  EXPECT_THAT(summary, HasSubstr("work 2/2"));
  for (std::size_t at = summary.find(':'); (at = summary.find('/', at + 1)) != std::string::npos;) {
    EXPECT_EQ(summary[at - 1], summary[at + 1]) << summary;
  }
  EXPECT_THAT(check_latencies(large_rtl(), {.latency_cycles = 7}, false).summary,
              HasSubstr("work 2/7"));
}

TEST(Checker, AnInputThatAnotherAlwaysOutranksIsStarved) {
  const std::array pairs{std::pair{Stream::reply, Stream::completion},
                         std::pair{Stream::setup, Stream::uar}};
  for (const auto& pair : pairs) {
    const auto outranked = [loser = bit_of(pair.first), winner = bit_of(pair.second)](Rtl& rtl,
                                                                                      Pins& pins) {
      const StreamSet hidden = (pins.valid & winner) != 0 ? pins.valid & loser : 0;
      pins.valid &= ~hidden;
      rtl.clock(pins);
      pins.valid |= hidden;
      pins.ready &= ~hidden;
    };
    EXPECT_THAT(findings_of(outranked, 21, 21, {}, large_rtl()).mismatch,
                AllOf(HasSubstr("test:     floods"), HasSubstr("starvation")));
  }
}

TEST(Checker, TheDirectedSeedsReachEveryLimit) {
  Coverage coverage;
  EXPECT_EQ(findings_of(unchanged, 21, 28, {.coverage = &coverage}).mismatch, "");
  // The small build has 6 QPs, 3 SRQs, 3 timers and rings of up to 8 entries.
  for (const char* point : {"small.queues_waiting.15", "small.timers_running.3",
                            "small.ring_overflows.8", "small.events_delayed.65535"}) {
    EXPECT_TRUE(coverage.points.contains(point)) << point;
  }
  for (const auto& [point, count] : coverage.points) {
    if (point.find("_handle") == std::string::npos) {
      EXPECT_GT(count, 0U) << point;
    }
  }
}

TEST(Checker, AStuckValidIsNamedAsOne) {
  const auto sticks = [again = false, beat = Beat()](Rtl& rtl, Pins& pins) mutable {
    rtl.clock(pins);
    if (again) {
      pins.valid |= bit_of(Stream::notify);
      pins.beat(Stream::notify) = beat;
      pins.idle = false;
    }
    again = (pins.moved() & bit_of(Stream::notify)) != 0;
    beat = pins.beat(Stream::notify);
    if (again) pins.idle_after = false;
  };
  EXPECT_THAT(findings_of(sticks, 21, 21).mismatch,
              AllOf(HasSubstr("expected nothing"), HasSubstr("a stuck valid"),
                    Not(HasSubstr("RAM hazard")), ContainsRegex("model: +CQ 1 .*size=8")));
}

TEST(Checker, AStaleEntryIsNamedAsAHazard) {
  // The second of two completions in a row gets the slot of the first.
  const auto stale = [last = Pins()](Rtl& rtl, Pins& pins) mutable {
    rtl.clock(pins);
    Beat& cqe = pins.beat(Stream::cqe);
    if ((last.moved() & bit_of(Stream::cqe)) != 0 &&
        last.beat(Stream::cqe).fields[0] == cqe.fields[0]) {
      cqe.fields[3] = last.beat(Stream::cqe).fields[3];
    }
    last = pins;
  };
  EXPECT_THAT(findings_of(stale, 24, 24).mismatch,
              AllOf(ContainsRegex("steps: +cycle [0-9]+: "), HasSubstr("completion of CQ 0"),
                    HasSubstr("a RAM hazard"), Not(HasSubstr("stuck"))));
}

TEST(Checker, CyclesCountFromTheStartWhereverNowStarts) {
  int late_starts = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    bool late = false;
    const auto stops = [&late](Rtl& rtl, Pins& pins) {
      rtl.clock(pins);
      late = pins.epoch > 0;
      pins.stopped = true;
    };
    EXPECT_EQ(findings_of(stops, seed, seed).cycle, 1U);
    late_starts += late ? 1 : 0;
  }
  EXPECT_GT(late_starts, 0);
}

TEST(Checker, LockstepNeedsNoOptionalPortAndItsClockStillStops) {
  SliceRig rig(SliceMode::tlm);
  const RtlBuild& build = ChangedRtl::build(large_rtl(), without_commits(without_idle(unchanged)));
  rig.slice = RtlSliceFactory{{build, true}}({.moderation_time = 10 * kMicrosecond}, kRigLimits,
                                             rig.scope, rig);
  rig.slice->set_up({ObjectKind::cq, 0, true, 0, 4});
  EXPECT_THAT(rig.settle(kMillisecond), testing::ElementsAre("done"));
  rig.slice->doorbell({0, 1, kBit30});
  rig.settle(kMillisecond);
  rig.slice->complete({0, 9});
  EXPECT_THAT(rig.settle(kMillisecond),
              testing::ElementsAre("cqe 0 tag 9 slot 0 phase 1", "index 0 = 1", "notify 0"));
  // The timer is 5,000 cycles of the 1,500,000 that have passed.
  EXPECT_LT(rig.scope.counter("slice.rtl_cycles"), 10'000U);
  EXPECT_EQ(rig.scope.counter("slice.mismatches"), 0U);
  EXPECT_EQ(rig.scope.counter("diagnostic.slice_ports_only"), 1U);
}

}  // namespace
}  // namespace pvrdma::cosim
