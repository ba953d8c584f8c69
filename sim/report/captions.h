#pragma once

// The one-line texts that the terminal and the pages share.

#include <string>

#include "sim/report/report.h"

namespace pvrdma::sim {

/// Such as "write_lat, 64B".
std::string title_of(const Result& result);
/// Such as "pcie.gen=3, size=64".
std::string title_of(const SweepReport& sweep, const SweepReport::Point& point);
/// The preset, the slice and the seed, in one line.
std::string conditions_of(const Report& report);
std::string conditions_of(const SweepReport& sweep);
/// The figure and its spread, in one line.
std::string baseline_of(const Explanation& explanation);
std::string describe(const Limit& limit);
std::string describe(const Failure& failure);

}  // namespace pvrdma::sim
