#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/report/curves.h"
#include "sim/report/page.h"
#include "sim/report/report.h"
#include "sim/report/result_pages.h"
#include "sim/report/spooled_table.h"

namespace pvrdma::sim {

/// The page of a sweep. It is shown each point in turn, and keeps only what it will draw.
class SweepPage {
 public:
  explicit SweepPage(const SweepReport& sweep);

  void add(const SweepReport::Point& point);
  void write(const SpooledTable& summary, const TextSink& sink);

 private:
  std::string curve_name(const SweepReport::Point& point, const Result& result) const;

  const SweepReport& sweep_;
  Page page_;
  std::size_t x_key_;
  LineChart axis_;
  std::map<std::string_view, double> x_of_;  ///< For each value of that key.
  Curves by_key_;
  Curves by_size_;  ///< Drawn in place of those, if any point has several sizes.
  bool has_sizes_ = false;
  std::vector<Result> first_results_;
  std::vector<std::string> first_names_;
  std::optional<Outcome> first_outcome_;
  std::size_t failures_ = 0;
};

}  // namespace pvrdma::sim
