#pragma once

#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

/// Decides when the RTL can go without a clock. It takes the word of idle_o and of the wake ports
/// once each has been seen high. Until then it clocks for as long as correct RTL could be at work.
class ClockGate {
 public:
  explicit ClockGate(const SliceLimits& limits) : limits_(limits) {}

  /// The next edge that is needed after this one if the inputs stay as they are, or kNoCycle.
  Cycle next_edge(const Pins& pins);

  bool has_idle() const { return has_idle_; }
  bool has_wake() const { return has_wake_; }

 private:
  void note_transfers(const Pins& pins);

  SliceLimits limits_;
  bool has_idle_ = false;
  bool has_wake_ = false;
  bool armed_ = false;
  bool event_ = false;          ///< An armed CQ may have had one, so a timer may run.
  std::uint64_t setups_ = 0;    ///< Accepted and not yet done.
  std::uint64_t removals_ = 0;  ///< Whose queues may still have to leave the ready FIFO, unseen.
  StreamSet valid_ = 0;
  StreamSet ready_ = 0;
  Cycle active_ = 0;  ///< The last cycle in which a handshake changed or a beat moved.
  Cycle timers_end_ = 0;
};

}  // namespace pvrdma::cosim
