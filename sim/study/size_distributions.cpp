#include "sim/study/size_distributions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "model/core/quantity.h"
#include "sim/study/line_reader.h"

namespace pvrdma::sim {
namespace {

struct SharePoint {
  std::uint64_t bytes = 0;
  double share = 0;  ///< Of the flows up to that size.
};

/// With straight lines between the points. All that the first one has is of its own size.
std::vector<SizeRange> ranges_between(const std::vector<SharePoint>& points) {
  std::vector<SizeRange> ranges;
  SharePoint last{points.front().bytes, 0};
  for (const SharePoint& point : points) {
    if (point.share > last.share)
      ranges.push_back(
          {std::min(last.bytes + 1, point.bytes), point.bytes, point.share - last.share});
    last = point;
  }
  return ranges;
}

SharePoint parse_point(const std::vector<std::string>& words) {
  if (words.size() != 2)
    throw InputError(fmt::format("expected BYTES PERCENT, and found {} fields", words.size()));
  const SharePoint point{parse_quantity(words[0], Unit::size),
                         parse_fraction(words[1]) * (words[1].ends_with('%') ? 100 : 1)};
  if (point.bytes > kMaxMessageSize) {
    throw InputError(
        fmt::format("a size may be {} at most", format_quantity(kMaxMessageSize, Unit::size)));
  }
  return point;
}

}  // namespace

std::optional<std::vector<SizeRange>> named_sizes(std::string_view name) {
  // As published with HPCC's simulator. Their sources are in docs/scenarios.md.
  // clang-format off
  static const std::map<std::string, std::vector<SharePoint>> known{
      {"websearch", {{0, 0}, {10'000, 15}, {20'000, 20}, {30'000, 30}, {50'000, 40}, {80'000, 53},
                     {200'000, 60}, {1'000'000, 70}, {2'000'000, 80}, {5'000'000, 90},
                     {10'000'000, 97}, {30'000'000, 100}}},
      {"hadoop", {{0, 0}, {100, 1}, {200, 2}, {300, 5}, {350, 15}, {400, 20}, {500, 30}, {600, 40},
                  {700, 50}, {1000, 60}, {2000, 67}, {7000, 70}, {30'000, 72}, {50'000, 82},
                  {80'000, 87}, {120'000, 90}, {300'000, 95}, {1'000'000, 97.5}, {2'000'000, 99},
                  {10'000'000, 100}}},
      {"storage", {{0, 0}, {4000, 22.93}, {8000, 69.21}, {16'000, 80.61}, {32'000, 90.47},
                   {64'000, 93.53}, {128'000, 96.77}, {256'000, 97.53}, {2'000'000, 100}}}};
  // clang-format on
  const auto found = known.find(lower_case(trimmed(name)));
  if (found == known.end()) return std::nullopt;
  return ranges_between(found->second);
}

std::vector<SizeRange> read_size_file(const std::string& path) {
  LineReader lines(path);
  std::vector<SharePoint> points;
  bool may_be_header = true;
  while (std::optional<std::string> line = lines.next()) {
    // With a comma alone it is a CSV file; beside another separator, a comma is a decimal one.
    const bool is_csv = std::ranges::count(*line, ',') == 1 &&
                        fields_of(line->substr(0, line->find(','))).size() == 1 &&
                        line->find(';') == std::string::npos;
    std::ranges::replace(*line, ',', is_csv ? ' ' : '.');
    std::ranges::replace(*line, ';', ' ');
    std::erase(*line, '"');
    const std::vector<std::string> words = fields_of(line->substr(0, line->find('#')));
    if (words.empty()) continue;
    if (std::exchange(may_be_header, false) &&
        std::isalpha(static_cast<unsigned char>(words[0][0])) != 0)
      continue;
    try {
      points.push_back(parse_point(words));
    } catch (const InputError& error) {
      throw lines.error(error.what());
    }
    if (points.size() > kMostSizeRanges)
      throw lines.error(fmt::format("there may be {} points at most", kMostSizeRanges));
    if (points.size() > 1 && (points.back().bytes < points.end()[-2].bytes ||
                              points.back().share < points.end()[-2].share))
      throw lines.error("sizes and cumulative shares must not fall");
  }
  if (points.empty() || (points.back().share != 100 && points.back().share != 1))
    throw lines.error("the cumulative share must end at 100, or at 1");
  return ranges_between(points);
}

}  // namespace pvrdma::sim
