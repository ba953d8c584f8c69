#include "model/core/input_error.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/core/quantity.h"

namespace pvrdma {
namespace {

/// Two neighbours that are swapped count as one edit.
std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] = std::min({cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1),
                             cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 200;
  const std::string typed = lower_case(name.substr(0, kLongestCompared));
  // A name that lacks only its group, as "delay" does, is as good as found.
  const std::string suffix = "." + typed;
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return candidate.ends_with(suffix) ? 1 : edit_distance(typed, lower_case(candidate));
  });
  return best == candidates.end() ? std::string() : *best;
}

InputError unknown_name(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& candidates) {
  return InputError{fmt::format("unknown {} '{}'; did you mean '{}'?", kind, name,
                                nearest_name(name, candidates))};
}

}  // namespace pvrdma
