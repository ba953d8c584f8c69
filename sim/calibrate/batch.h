#pragma once

#include <stdexcept>
#include <vector>

#include "sim/study/children.h"
#include "sim/system/system_params.h"
#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

/// Tests of one size each that share a process, since a probe costs more than a short test.
struct Batch {
  std::vector<Setting> settings;
  std::vector<TestSpec> tests;
  double percentile = 0;  ///< 99 or 99.9, in place of the median.
};

struct SimulationFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// For each test of each batch, its median latency or else its duration, in nanoseconds. Throws
/// SimulationFailed if one fails, and std::runtime_error after Ctrl-C.
std::vector<std::vector<double>> time_batches(const std::vector<Batch>& batches,
                                              const ChildLimits& limits);

}  // namespace pvrdma::sim
