#pragma once

#include "sim/measure/result.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

/// Where a result's mean latency went, by stage and node. Empty if it has no latency.
Table stage_table(const Result& result, bool with_bars);

}  // namespace pvrdma::sim
