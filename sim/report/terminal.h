#pragma once

#include <string>

#include "sim/report/report.h"

namespace pvrdma::sim {

/// The table of results, then the details of each if they are few.
std::string terminal_report(const Report& report);
std::string terminal_report(const Explanation& explanation);

/// Where the time of one result went, as bars. Empty if it has no stages.
std::string stage_bars(const Result& result);
/// Clock cycles and mismatches. Empty if no RTL ran.
std::string slice_line(const Report& report);

}  // namespace pvrdma::sim
