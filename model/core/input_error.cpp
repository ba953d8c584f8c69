#include "model/core/input_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace pvrdma {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i]));
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[i] + 1, row[i + 1] + 1});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 200;
  name = name.substr(0, kLongestCompared);
  // A name that lacks only its group, as "delay" does, is as good as found.
  const std::string suffix = fmt::format(".{}", name);
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return candidate.ends_with(suffix) ? 1 : edit_distance(name, candidate);
  });
  return best == candidates.end() ? std::string() : *best;
}

InputError unknown_name(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& candidates) {
  return InputError{fmt::format("unknown {} '{}'; did you mean '{}'?", kind, name,
                                nearest_name(name, candidates))};
}

}  // namespace pvrdma
