#pragma once

#include <memory>
#include <string>

#include "model/core/alarm.h"
#include "model/slice/clocked_slice.h"
#include "rtl/cosim/checker.h"
#include "rtl/cosim/clock_gate.h"
#include "rtl/cosim/model_probe.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

/// Throws InputError, with the remedies, if the RTL was compiled for less than is wanted.
void check_fits(const SliceLimits& wanted, const SliceLimits& built);

/// The slice as RTL. It carries beats to and from the pins and owns the clock, which stops while
/// the RTL has nothing to do.
class Transactor final : public ClockedSlice {
 public:
  struct Options {
    const RtlBuild& build;
    bool lockstep = false;
    waves::WaveWriter* waves = nullptr;
  };

  /// Throws InputError if the limits exceed the build's.
  Transactor(const Options& options, const SliceParams& params, const SliceLimits& limits,
             const Scope& scope, SliceClient& client);

  void reset() override;

 private:
  struct Lockstep {
    Lockstep(const RtlBuild& build, const Moderation& moderation, const SliceParams& params,
             const Scope& scope)
        : checker(build, moderation, timing_of(params, build)), probe(scope, params.traced_cq) {}
    Checker checker;
    bool said_ports_only = false;
    ModelProbe probe;
  };

  void wake(Cycle from) override;
  void on_edge();
  void drive(Cycle cycle);
  Cycle next_edge_needed();
  bool matches(Cycle next);
  void halt(const std::string& kind, const std::string& cause, const Mismatch& mismatch);

  Scope scope_;
  waves::WaveWriter* waves_;
  bool skip_idle_;
  bool halted_ = false;
  Count cycles_;
  Pins pins_;
  ClockGate gate_;
  std::unique_ptr<Rtl> rtl_;
  std::unique_ptr<Lockstep> lockstep_;
  Alarm alarm_{[this] { on_edge(); }};
};

}  // namespace pvrdma::cosim
