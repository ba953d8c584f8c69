#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "sim/measure/result.h"
#include "sim/report/page.h"

namespace pvrdma::sim {

/// Whether the largest value would dwarf the smallest on a linear scale.
bool spans_widely(const std::set<double>& values);
LineChart::Scale y_scale_for(const LineChart& chart);
LineChart size_axis();

/// Bandwidth, message rate and latency against one quantity. It keeps only what it plots.
class Curves {
 public:
  /// Later curves than fit a chart, with this many points each, are left out; the titles say so.
  explicit Curves(std::size_t points_each);

  void add(const Result& result, const std::string& curve, double x);
  /// `axes` is a chart with nothing but its x axis.
  void draw(Page& page, const LineChart& axes) const;

 private:
  struct Plot {
    std::vector<LineChart::Series> curves;
    LineChart::Series saturated{.name = "saturated", .style = LineChart::Style::rings};
  };

  std::size_t most_curves_;
  std::set<std::string> names_;
  bool left_out_ = false;
  Plot bandwidth_;
  Plot rate_;
  Plot mean_;
  Plot tail_;
  bool tail_differs_ = false;
};

}  // namespace pvrdma::sim
