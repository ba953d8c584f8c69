#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "model/slice/slice_params.h"
#include "rtl/cosim/rtl.h"
#include "rtl/design/design.h"
#include "rtl/verify/check.h"
#include "rtl/verify/tools.h"

namespace pvrdma::cosim {

struct RegressionOptions {
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 1;
  std::size_t jobs = 1;  ///< Seeds at once.
  bool keep_going = false;
  bool formal = false;
  bool coverage = false;
  std::string coverage_folder;  ///< If not empty, it gets a file for each seed.
  SliceParams params;           ///< Its latency, tolerance and traced CQ. The rest is randomised.
  /// Where the waves of the first failure go; empty for a name made from the seed.
  std::string wave_path;
  /// What repeats a failure, up to the flag that names its seed.
  std::string command;
  RtlFolders folders;
  const RtlBuild* small = &small_rtl();
  const RtlBuild* large = &large_rtl();
  const Design* design = nullptr;  ///< Null for the built-in RTL.
  bool shipped =
      false;  ///< It is the project's own, so a warning fails, and so does a slow idle_o.
};

/// Runs lint and the random seeds on both builds, then what else the options ask for. Each check
/// is reported as it ends.
void run_regression(const RegressionOptions& options, const std::function<void(Check)>& report);

}  // namespace pvrdma::cosim
