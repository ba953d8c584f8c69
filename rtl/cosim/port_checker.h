#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rtl/cosim/cq_ports.h"
#include "rtl/cosim/doorbell_ports.h"
#include "rtl/cosim/mismatch.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

inline constexpr std::string_view kLeftOutWithoutCommits =
    "what depends on the order of steps: traffic that crosses a set-up, whether doorbells "
    "coalesce, when indices are read or found bad, and the count and pool of moderation";

/// Checks RTL that does not say in which order it takes its steps: each output must be right for
/// some order, and what every order gives must come within a bound.
class PortChecker {
 public:
  PortChecker(const SliceLimits& limits, const Moderation& moderation)
      : limits_(limits), moderation_(moderation), doorbells_(limits) {}

  void observe(const Pins& pins);
  /// The RTL has said that it can go without a clock from the edge last observed to `until`.
  void observe_sleep(Cycle until);
  void reset();

  const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  /// No input is waiting, and no output is sure to come, other than a delayed notification.
  bool only_timers_remain() const { return waiting_ == 0; }
  CqUnit::Cq cq(std::uint32_t handle) const { return cqs_.state(handle); }

 private:
  void take_input(const Beat& beat);
  void take_output(const Beat& beat);
  void note_waits(const Pins& pins);
  void check_waits(Cycle ahead, const char* actual);
  Cycle bound() const;
  void fail(Stream stream, std::string expected, std::string actual,
            std::optional<std::uint32_t> cq = std::nullopt);

  SliceLimits limits_;
  Moderation moderation_;
  DoorbellPorts doorbells_;
  CqPorts cqs_;
  Fifo<SliceSetup> setups_;  ///< Accepted and not yet done.
  std::optional<Mismatch> mismatch_;

  Cycle cycle_ = 0;
  /// The clock of the waits. It stands still while something else may be holding them up.
  Cycle tick_ = 0;
  bool ticking_ = false;
  bool all_ready_ = false;  ///< Else a sleep may be for an output that has just become valid.
  StreamSet waiting_ = 0;   ///< Inputs on offer, and outputs that are sure to come.
  std::array<Cycle, kStreams> since_{};
  Cycle setup_wait_ = 0;
  // What may make for steps that no port shows.
  bool cleared_ = false;  ///< A set-up has been done since the reset, so the tables are in use.
  std::uint64_t skipped_ = 0;
  std::uint64_t removals_ = 0;
  std::uint64_t arms_ = 0;
};

}  // namespace pvrdma::cosim
