#pragma once

#include <string>
#include <vector>

#include "sim/calibrate/measurements.h"

namespace pvrdma::sim {

/// What one end printed of one run, or a row of a CSV file.
struct MeasuredRun {
  Curve curve;
  bool from_server = false;
  bool is_mean = false;  ///< Its latencies are means, where others may be medians.
  std::string obstacle;  ///< Why it is left out. Empty if it is not.
  /// What may bias its figures, to be said if any of them is used.
  std::vector<std::string> doubts;
  /// The number and first PSN of the QP at each end, if they were printed.
  std::string local_qp;
  std::string remote_qp;
};

struct MeasuredRuns {
  std::vector<MeasuredRun> runs;
  std::vector<Curve> tails;  ///< Rows of CSV files.
  std::vector<std::string> warnings;
};

/// Makes one curve of the copies and repeats of a run. Whatever is left out, or is kept apart
/// though the model cannot tell the difference, is named in a warning.
Measurements merge_runs(MeasuredRuns measured);

}  // namespace pvrdma::sim
