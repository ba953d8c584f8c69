#pragma once

// What the outputs are made from.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/measure/result.h"

namespace pvrdma::sim {

/// An outcome, with what it takes to get it again.
struct Report {
  std::string command;
  std::string preset;
  bool prediction = false;  ///< No measurement of hardware covers this run.
  std::uint64_t seed = 1;
  std::string slice;
  std::optional<std::string> rtl;  ///< Which ran; nothing for the TLM slice.
  Outcome outcome;
  /// Of a user's own program: what time its computing takes.
  std::optional<std::string> computing;
};

/// The reports of its points lack their outcomes, which are too large to hold together: each
/// output is shown one whole point at a time.
struct SweepReport {
  struct Point {
    std::vector<std::string> values;  ///< One for each key.
    Report report;
  };
  std::string command;
  std::vector<std::string> keys;
  std::vector<std::string> warnings;
  std::vector<Point> points;  ///< The last key changes fastest.
};

/// How one figure answers to each parameter.
struct Explanation {
  struct Change {
    std::string value;
    std::optional<double> figure;  ///< Nothing if that run failed.
  };
  struct Effect {
    std::string key;
    std::string value;  ///< In the baseline.
    std::vector<Change> changes;
    double largest = 0;  ///< The greatest distance of a change from the baseline's figure.
    bool within_spread = false;
  };
  std::string command;
  Report baseline;
  std::size_t result = 0;  ///< Which of the baseline's results.
  bool of_total = false;   ///< The figure is of all of them together.
  std::string metric;
  std::string unit;
  double figure = 0;
  std::size_t seeds = 0;
  double spread = 0;            ///< From the lowest figure to the highest, over the seeds.
  std::vector<Effect> effects;  ///< The largest first.
};

}  // namespace pvrdma::sim
