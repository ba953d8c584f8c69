#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/report/page.h"
#include "sim/report/report.h"

namespace pvrdma::sim {

std::string to_html(const Report& report);
std::string to_html(const Explanation& explanation);

// The parts that a sweep's page has too.

/// Later results are only in the table and the data files.
inline constexpr std::size_t kMostResultsOnPage = 64;

struct NamedResult {
  const Result* result;
  std::string name;
};

/// The stages and distributions of several results, side by side.
void add_overview(Page& page, const std::vector<NamedResult>& all);
void add_each_result(Page& page, const std::vector<NamedResult>& all);
void add_parameters(Page& page, const Outcome& outcome, std::string_view summary);

}  // namespace pvrdma::sim
