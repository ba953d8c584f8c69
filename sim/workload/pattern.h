#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "sim/host/shared_pages.h"

namespace pvrdma::sim {

/// Source buffers repeat one stretch of random bytes. It is a prime number of pages long, so that
/// data from the wrong page shows, and short enough to stay in the real CPU's cache.
inline constexpr std::uint32_t kPatternPeriod = 31 * kHostPageSize;

/// One period.
const SharedPages& pattern();
/// What a source buffer holds at `offset`; at most one page of it.
std::span<const std::uint8_t> pattern_at(std::uint64_t offset, std::size_t length);
/// Describes the first difference. `position` is that of the first byte in its message.
std::optional<std::string> compare_payload(std::span<const std::uint8_t> actual,
                                           std::span<const std::uint8_t> expected,
                                           std::uint64_t position);

}  // namespace pvrdma::sim
