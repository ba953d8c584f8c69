#pragma once

#include <array>
#include <optional>

#include "rtl/cosim/mismatch.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

/// Checks the rules that need no model of the slice: every stream holds its beat while it is
/// stalled, idle means what it says, and nothing hangs.
class ProtocolMonitor {
 public:
  struct Limits {
    Cycle busy = 0;  ///< Edges for which the RTL may be neither idle nor seen to do anything.
    Cycle hang = 0;  ///< Edges for which an input may wait while every output is ready.
  };

  explicit ProtocolMonitor(Limits limits) : limits_(limits) {}

  std::optional<Mismatch> observe(const Pins& pins);
  void reset() { *this = ProtocolMonitor(limits_); }

 private:
  std::optional<Mismatch> check_held(const Pins& pins) const;
  std::optional<Mismatch> check_idle(const Pins& pins);
  std::optional<Mismatch> check_hang(const Pins& pins);

  Limits limits_;
  Pins last_;
  bool has_wake_ = false;  ///< Since the reset. RTL that does without the port keeps it low.
  Cycle busy_ = 0;
  std::array<Cycle, kInputStreams> waited_{};
};

}  // namespace pvrdma::cosim
