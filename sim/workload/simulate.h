#pragma once

// A simulation as a function from a configuration to an outcome.

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "model/core/monitor.h"
#include "rtl/cosim/rtl.h"
#include "rtl/cosim/slice_factory.h"
#include "sim/measure/result.h"
#include "sim/system/system_params.h"
#include "sim/workload/program.h"
#include "sim/workload/scenario.h"
#include "sim/workload/test_spec.h"
#include "waves/wave_options.h"

namespace pvrdma::sim {

using cosim::kSliceModeNames;
using cosim::SliceMode;

struct Config {
  std::variant<TestSpec, Scenario, Program> workload;
  std::vector<Setting> settings;  ///< The preset's, the scenario's, then the command line's.
  std::uint64_t seed = 1;
  SliceMode slice = SliceMode::tlm;
  std::optional<waves::WaveOptions> waves;
  bool dump = false;
  const cosim::RtlBuild* rtl = &cosim::large_rtl();
};

struct Progress {
  std::size_t result = 0;  ///< Which size is running, of `results`.
  std::size_t results = 1;
  double fraction = 0;  ///< Of that size, or of the scenario.
  Time simulated = 0;
};

/// Ways to watch a simulation. None changes what it measures.
struct Hooks {
  /// Called once the modules are built and before time starts, to subscribe observers.
  std::function<void(Monitor&)> attach;
  /// Called every few thousand operations. False ends the run with what was measured so far, and
  /// a failure of kind "interrupted".
  std::function<bool(const Progress&)> progress;
  /// Called with the waterfall of every request whose latency is measured.
  RequestHook request;
  /// If set, it builds the slices in place of Config::slice.
  SliceFactory make_slice;
  /// Off, the kernel's time follows every alarm, which is slower.
  bool run_ahead = true;
};

/// Throws InputError if simulate() would refuse the configuration. It does not elaborate.
void validate(const Config& config);
/// The same for one flow, so that a reader can say where in its file the flow is.
void validate(const Flow& flow, std::uint32_t nodes, const SystemParams& params);
void validate(const Traffic& traffic, std::uint32_t nodes, const SystemParams& params);
void validate(const Collective& collective, std::uint32_t nodes, const SystemParams& params);

/// Once per process, since SystemC elaborates only once. Throws InputError before time starts.
Outcome simulate(const Config& config, const Hooks& hooks = {});

}  // namespace pvrdma::sim
