#include "sim/report/sweep_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/captions.h"
#include "sim/report/result_tables.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostFailuresNamed = 64;
constexpr std::size_t kSizesOfATest = 23;

/// In the order in which they were given.
std::vector<std::string> values_of(const SweepReport& sweep, std::size_t key) {
  std::set<std::string_view> seen;
  std::vector<std::string> values;
  for (const SweepReport::Point& point : sweep.points) {
    if (seen.insert(point.values[key]).second) values.push_back(point.values[key]);
  }
  return values;
}

std::size_t key_with_most_values(const SweepReport& sweep) {
  std::size_t best = 0;
  for (std::size_t key = 1; key < sweep.keys.size(); ++key) {
    if (values_of(sweep, key).size() > values_of(sweep, best).size()) best = key;
  }
  return best;
}

/// Each value as a number, if they are all quantities of one unit or all fractions.
std::vector<double> numbers_of(const std::vector<std::string>& values) {
  const auto each = [&values](const auto& parse) {
    std::vector<double> numbers;
    try {
      for (const std::string& value : values) numbers.push_back(static_cast<double>(parse(value)));
    } catch (const InputError&) {
      numbers.clear();
    }
    return numbers;
  };
  for (const Unit unit : {Unit::size, Unit::time, Unit::bit_rate, Unit::frequency}) {
    std::vector<double> numbers =
        each([unit](const std::string& value) { return parse_quantity(value, unit); });
    if (!numbers.empty()) return numbers;
  }
  return each(parse_fraction);
}

/// Numbers are placed to scale. Names are evenly spaced, and so is a wide range that starts at
/// zero, which neither scale can show.
LineChart sweep_axis(const std::string& key, const std::vector<std::string>& values) {
  LineChart axis{.x_title = key};
  const std::vector<double> numbers = key == "seed" ? std::vector<double>() : numbers_of(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    axis.x_ticks.push_back({numbers.empty() ? static_cast<double>(i) : numbers[i], values[i]});
  }
  std::ranges::stable_sort(axis.x_ticks, {}, &LineChart::Tick::x);
  std::set<double> positive(numbers.begin(), numbers.end());
  const bool has_zero = positive.erase(0) != 0;
  if (!spans_widely(positive)) return axis;
  axis.x_title += has_zero ? " (not to scale)" : " (logarithmic)";
  if (!has_zero) axis.x_scale = LineChart::Scale::log;
  for (std::size_t i = 0; has_zero && i < values.size(); ++i)
    axis.x_ticks[i].x = static_cast<double>(i);
  return axis;
}

}  // namespace

SweepPage::SweepPage(const SweepReport& sweep)
    : sweep_(sweep),
      page_(fmt::format("pvrdma-sim: sweep of {}", fmt::join(sweep.keys, ", "))),
      x_key_(key_with_most_values(sweep)),
      axis_(sweep_axis(sweep.keys[x_key_], values_of(sweep, x_key_))),
      by_key_(axis_.x_ticks.size()),
      by_size_(kSizesOfATest) {
  for (const LineChart::Tick& tick : axis_.x_ticks) x_of_[tick.label] = tick.x;
  page_.listing(sweep.command);
  page_.paragraph(conditions_of(sweep));
  for (const std::string& warning : sweep.warnings) page_.warning(warning);
}

void SweepPage::add(const SweepReport::Point& point) {
  const Outcome& outcome = point.report.outcome;
  const std::string title = title_of(sweep_, point);
  if (!first_outcome_) first_outcome_ = Outcome{.params = outcome.params};
  if (outcome.failure && ++failures_ <= kMostFailuresNamed) {
    page_.warning(title + " failed: " + describe(*outcome.failure));
  }
  has_sizes_ |= is_size_series(outcome.results);
  for (const Result& result : outcome.results) {
    by_size_.add(result, title, static_cast<double>(result.bytes));
    if (!has_sizes_) by_key_.add(result, curve_name(point, result), x_of_.at(point.values[x_key_]));
    // One more than are shown, so that the page can say that there are more.
    if (first_results_.size() > kMostResultsOnPage) continue;
    const bool alone = outcome.results.size() == 1 && !(result.load && result.load->saturated);
    first_results_.push_back(result);
    first_names_.push_back(alone ? title : title + ": " + title_of(result));
  }
}

std::string SweepPage::curve_name(const SweepReport::Point& point, const Result& result) const {
  std::string name = result.flow;
  for (std::size_t key = 0; key < sweep_.keys.size(); ++key) {
    if (key != x_key_) name += fmt::format(", {}={}", sweep_.keys[key], point.values[key]);
  }
  return name;
}

void SweepPage::write(const SpooledTable& summary, const TextSink& sink) {
  if (failures_ > kMostFailuresNamed) {
    page_.warning(fmt::format("{} more points failed; see the notes in the table",
                              failures_ - kMostFailuresNamed));
  }
  (has_sizes_ ? by_size_ : by_key_).draw(page_, has_sizes_ ? size_axis() : axis_);
  std::vector<NamedResult> first;
  first.reserve(first_results_.size());
  for (const Result& result : first_results_)
    first.push_back({&result, first_names_[first.size()]});
  add_overview(page_, first);
  page_.table(summary);
  add_each_result(page_, first);
  add_parameters(page_, first_outcome_.value(), "Parameters of the first point");
  page_.write(sink);
}

}  // namespace pvrdma::sim
