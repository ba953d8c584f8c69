#include "sim/workload/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/core/random.h"

namespace pvrdma::sim {
namespace {

/// The first page is repeated at the end, so that no view has to wrap.
struct alignas(64) PatternBytes {
  PatternBytes() {
    Random random(0, "payload");
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] =
          i < kPatternPeriod ? static_cast<std::uint8_t>(random.bits()) : bytes[i - kPatternPeriod];
    }
  }
  std::array<std::uint8_t, kPatternPeriod + kHostPageSize> bytes{};
};

std::span<const std::uint8_t> extended_pattern() {
  static const PatternBytes storage;
  return storage.bytes;
}

}  // namespace

const SharedPages& pattern() {
  static const SharedPages pages(extended_pattern().first(kPatternPeriod));
  return pages;
}

std::span<const std::uint8_t> pattern_at(std::uint64_t offset, std::size_t length) {
  return extended_pattern().subspan(offset % kPatternPeriod, length);
}

std::optional<std::string> compare_payload(std::span<const std::uint8_t> actual,
                                           std::span<const std::uint8_t> expected,
                                           std::uint64_t position) {
  // Memory hands on a shared page only after comparing it with what was written.
  if (actual.data() == expected.data()) return std::nullopt;
  if (std::equal(actual.begin(), actual.end(), expected.begin())) return std::nullopt;
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  return fmt::format("byte {} is {:#04x}, but {:#04x} was sent",
                     position + static_cast<std::uint64_t>(got - actual.begin()), *got, *wanted);
}

}  // namespace pvrdma::sim
