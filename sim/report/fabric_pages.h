#pragma once

#include "sim/measure/result.h"
#include "sim/report/page.h"

namespace pvrdma::sim {

// Each adds nothing if there is nothing to show.
void add_time_series(Page& page, const Outcome& outcome);
void add_topology(Page& page, const Outcome& outcome);
void add_slowdown(Page& page, const Result& result);

}  // namespace pvrdma::sim
