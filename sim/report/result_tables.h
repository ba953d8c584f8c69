#pragma once

// The tables that the terminal, CSV files and pages share.

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/report/report.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

/// On a terminal, and for each point of a sweep. The data files have all.
inline constexpr std::size_t kMostFlowsListed = 40;

/// A row for each result, rounded for reading, without the columns that nothing measured.
/// Of more than `most` flows it keeps the worst and the best. The last row is a scenario's total.
Table summary_table(const Report& report, std::size_t most = SIZE_MAX);
Table summary_table(const Explanation& explanation);
/// Those of one point, with every column, since another point may fill it.
Table summary_rows(const SweepReport& sweep, const SweepReport::Point& point);

/// The same rows for programs: the columns do not depend on what was measured.
Table data_table(const Report& report);
Table data_table(const SweepReport& sweep, const SweepReport::Point& point);
Table data_table(const Explanation& explanation);

Table resource_table(const Result& result, std::size_t most);
Table slowdown_table(const Result& result);
/// The busiest first.
Table link_table(std::vector<LinkUse> links, std::size_t most);
Table cache_table(const Result& result);
Table pcie_table(const Result& result);

/// Whether the results are the sizes of one test, rather than the flows of a scenario.
/// The index of the one to show first: for a program, that whose requests took longest in all.
std::size_t leading_result(const Report& report);
bool is_size_series(const std::vector<Result>& results);
/// Nothing if that run failed.
std::optional<double> percent_change(const Explanation& explanation,
                                     const Explanation::Change& change);

}  // namespace pvrdma::sim
