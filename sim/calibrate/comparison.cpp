#include "sim/calibrate/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "sim/report/page.h"
#include "sim/report/table.h"
#include "sim/study/preset.h"

namespace pvrdma::sim {
namespace {

struct ComparedPoint {
  std::uint64_t bytes = 0;
  double measured = 0;
  double modelled = 0;
  std::string role;

  double error_percent() const { return 100 * (modelled / measured - 1); }
};

struct ComparedCurve {
  std::string label;
  std::string unit;
  std::vector<ComparedPoint> points;
};

constexpr std::array kRoles{"fitted", "predicted", "checked"};

std::vector<ComparedCurve> compared(const Comparison& comparison) {
  std::vector<ComparedCurve> curves;
  auto modelled_ns = comparison.modelled_ns.begin();
  for (const Curve& curve : comparison.measured.curves) {
    curves.push_back(
        {label_of(curve, comparison.measured.curves), curve.is_latency() ? "us" : "Gb/s"});
    const auto figure = [&curve](const Sample& sample) {
      return curve.is_latency() ? sample.ns / 1000 : sample.gbps();
    };
    for (const Sample& sample : curve.samples) {
      const char* given = sample.sets_only_host_cost ? "host" : "fitted";
      const char* role = sample.held_out ? "predicted" : given;
      curves.back().points.push_back({sample.bytes, figure(sample),
                                      figure({.bytes = sample.bytes, .ns = *modelled_ns++}),
                                      comparison.was_fitted ? role : "checked"});
    }
  }
  return curves;
}

Table points_table(const std::vector<ComparedCurve>& curves) {
  Table table{.header = {"test", "bytes", "measured", "modelled", "unit", "error_percent", "role"}};
  for (const auto& [label, unit, points] : curves) {
    for (const ComparedPoint& point : points) {
      table.rows.push_back({label, std::to_string(point.bytes),
                            fmt::format("{:.3f}", point.measured),
                            fmt::format("{:.3f}", point.modelled), unit,
                            fmt::format("{:.2f}", point.error_percent()), point.role});
    }
  }
  return table;
}

Table errors_table(const std::vector<ComparedCurve>& curves) {
  Table table{.header = {"test", "role", "points", "mean error", "worst error", "at bytes"}};
  for (const ComparedCurve& curve : curves) {
    for (const char* role : kRoles) {
      double sum = 0;
      int count = 0;
      const ComparedPoint* worst = nullptr;
      for (const ComparedPoint& point : curve.points) {
        if (point.role != role) continue;
        const double error = std::abs(point.error_percent());
        sum += error;
        ++count;
        if (worst == nullptr || error > std::abs(worst->error_percent())) worst = &point;
      }
      if (worst == nullptr) continue;
      table.rows.push_back(
          {curve.label, role, std::to_string(count), fmt::format("{:.1f}%", sum / count),
           fmt::format("{:.1f}%", std::abs(worst->error_percent())), std::to_string(worst->bytes)});
    }
  }
  return table;
}

std::string basis_text(const Design::Value& value) {
  constexpr std::array kBases{"from the starting point", "assumed",        "fitted",
                              "fitted, undetermined",    "from the files", "pinned with --set"};
  const std::string basis = kBases.at(static_cast<std::size_t>(value.basis));
  return value.reason.empty() ? basis : basis + ": " + value.reason;
}

/// As the simulator spells it, which a key of one node's cannot be asked for.
std::string value_text(const Design& design, const std::string& key) {
  return key == without_node(key) ? design.text_of(key) : design.values().at(key).text;
}

Table parameters_table(const Design& design) {
  Table table{.header = {"parameter", "value", "basis"}};
  for (const Basis basis :
       {Basis::pinned, Basis::banner, Basis::assumed, Basis::fitted, Basis::undetermined}) {
    for (const auto& [key, value] : design.values()) {
      if (value.basis != basis) continue;
      table.rows.push_back({key, value_text(design, key), basis_text(value)});
    }
  }
  return table;
}

LineChart chart_of(const ComparedCurve& curve) {
  const bool is_latency = curve.unit == "us";
  LineChart chart{.title = curve.label,
                  .x_title = "bytes",
                  .y_title = curve.unit,
                  .x_scale = LineChart::Scale::log2};
  if (is_latency && curve.points.back().measured > 10 * curve.points.front().measured) {
    chart.y_scale = LineChart::Scale::log;
  }
  for (std::size_t role = 0; role < kRoles.size(); ++role) {
    LineChart::Series series{.name = fmt::format("measured, {}", kRoles[role]),
                             .style = LineChart::Style::markers,
                             .colour = static_cast<int>(role) + 1};
    for (const ComparedPoint& point : curve.points) {
      if (point.role == kRoles[role]) series.points.emplace_back(point.bytes, point.measured);
    }
    if (!series.points.empty()) chart.series.push_back(std::move(series));
  }
  LineChart::Series model{.name = "modelled", .style = LineChart::Style::line, .colour = 0};
  for (const ComparedPoint& point : curve.points) {
    model.points.emplace_back(point.bytes, point.modelled);
  }
  chart.series.push_back(std::move(model));
  return chart;
}

}  // namespace

std::vector<std::string> Comparison::misfit_warnings() const {
  constexpr double kFarPercent = 10;
  std::vector<std::string> warnings;
  for (const ComparedCurve& curve : compared(*this)) {
    std::vector<std::string> far;
    for (const ComparedPoint& point : curve.points) {
      if (point.role != "fitted" || std::abs(point.error_percent()) <= kFarPercent) continue;
      far.push_back(fmt::format("{} bytes ({:+.0f}%)", point.bytes, point.error_percent()));
    }
    if (far.empty()) continue;
    warnings.push_back(fmt::format("the fit stays more than {}% from {} at {}", kFarPercent,
                                   curve.label, fmt::join(far, ", ")));
  }
  return warnings;
}

std::string Comparison::text() const {
  const std::vector<ComparedCurve> curves = compared(*this);
  std::string text = points_table(curves).text() + "\n" + errors_table(curves).text();
  const Table parameters = parameters_table(design);
  return parameters.rows.empty() ? text : text + "\n" + parameters.text();
}

std::string Comparison::csv() const { return points_table(compared(*this)).csv(); }

std::string Comparison::html() const {
  const std::vector<ComparedCurve> curves = compared(*this);
  Page page("Measured against modelled");
  page.listing(command);
  for (const std::string& warning : measured.warnings) page.warning(warning);
  for (const std::string& warning : misfit_warnings()) page.warning(warning);
  for (const ComparedCurve& curve : curves) {
    if (curve.points.size() > 1) page.chart(chart_of(curve));
  }
  page.heading("Errors");
  page.table(errors_table(curves));
  page.table(points_table(curves));
  page.heading("Parameters");
  page.table(parameters_table(design));
  return page.html();
}

std::string Comparison::preset(const std::string& description) const {
  Preset preset{.description = description};
  std::map<std::string, std::string> comments;
  for (const auto& [key, value] : design.values()) {
    preset.settings.push_back({key, value_text(design, key)});
    comments[key] = basis_text(value);
    // An option is a choice of design, which is there to be varied.
    const bool guessed = value.basis == Basis::assumed && !key.starts_with("option.");
    if (guessed || value.basis == Basis::undetermined) preset.undetermined.push_back(key);
  }
  for (const Curve& curve : measured.curves) {
    std::vector<Sample> given = curve.samples;
    std::erase_if(
        given, [](const Sample& sample) { return sample.held_out || sample.sets_only_host_cost; });
    if (given.empty() || curve.percentile != 0) continue;
    preset.fitted_to.push_back(
        {curve.test.name, given.front().bytes, given.back().bytes, flags_of(curve.test)});
  }
  std::string errors = errors_table(compared(*this)).text();
  for (const std::string& warning : misfit_warnings()) errors += "Warning: " + warning + "\n";
  errors.pop_back();
  return preset_text(preset, fmt::format("Written by: {}\n{}", command, errors), comments);
}

}  // namespace pvrdma::sim
