#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "model/slice/slice_params.h"
#include "rtl/verify/check.h"
#include "rtl/verify/tools.h"

namespace pvrdma::cosim {

struct RegressionOptions {
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 1;
  bool formal = false;
  bool coverage = false;
  SliceParams params;  ///< Its latency, tolerance and traced CQ. The rest is randomised.
  /// Where the waves of the first failure go; empty for a name made from the seed.
  std::string wave_path;
  /// What repeats a failure, up to the flag that names its seed.
  std::string command;
  RtlFolders folders;
};

/// Runs lint and the random seeds on both builds, then what else the options ask for. Each check
/// is reported as it ends.
void run_regression(const RegressionOptions& options, const std::function<void(Check)>& report);

}  // namespace pvrdma::cosim
