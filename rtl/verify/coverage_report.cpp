#include "rtl/verify/coverage_report.h"

#include <fmt/core.h>

#include <cstddef>
#include <string>

namespace pvrdma::cosim {
namespace {

struct Tally {
  std::size_t total = 0;
  std::size_t hit = 0;
  std::string missed;

  void add(const std::string& point, std::uint64_t count) {
    ++total;
    if (count > 0) {
      ++hit;
    } else {
      missed += "not covered: " + point + '\n';
    }
  }

  Check judge(const char* name, std::size_t goal_percent) const {
    const double percent =
        total == 0 ? 0 : 100.0 * static_cast<double>(hit) / static_cast<double>(total);
    return {"coverage", name, total > 0 && 100 * hit >= goal_percent * total,
            fmt::format("{} of {} ({:.1f}%; the goal is {}%)", hit, total, percent, goal_percent),
            missed};
  }
};

/// Verilator's key is a list of fields, each "\1 NAME \2 VALUE".
std::string field_of(const std::string& key, const std::string& name) {
  const std::size_t start = key.find('\1' + name + '\2');
  if (start == std::string::npos) return {};
  const std::size_t value = start + name.size() + 2;
  return key.substr(value, key.find('\1', value) - value);
}

}  // namespace

std::vector<Check> judge_coverage(const Coverage& coverage) {
  Tally lines;
  Tally toggles;
  Tally points;
  for (const auto& [key, count] : coverage.code) {
    const std::string page = field_of(key, "page");
    Tally& tally = page.starts_with("v_toggle") ? toggles
                   : page.starts_with("v_user") ? points
                                                : lines;
    tally.add(fmt::format("{}:{} {}", field_of(key, "f"), field_of(key, "l"), field_of(key, "o")),
              count);
  }
  for (const auto& [name, count] : coverage.points) points.add(name, count);
  return {lines.judge("lines", 100), toggles.judge("toggles", 95), points.judge("points", 100)};
}

void add_coverage(Coverage& total, const Coverage& part) {
  for (const auto& [key, count] : part.code) total.code[key] += count;
  for (const auto& [name, count] : part.points) total.points[name] += count;
}

std::string coverage_file(const Coverage& coverage) {
  std::string text = "# SystemC::Coverage-3\n";
  for (const auto& [key, count] : coverage.code) text += fmt::format("C '{}' {}\n", key, count);
  for (const auto& [name, count] : coverage.points) {
    text += fmt::format("C '\1page\2v_user/bench\1o\2{}\1h\2bench' {}\n", name, count);
  }
  return text;
}

}  // namespace pvrdma::cosim
