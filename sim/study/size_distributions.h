#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/workload/scenario.h"

namespace pvrdma::sim {

inline constexpr std::size_t kMostSizeRanges = 1024;

/// "websearch", "hadoop" or "storage", in any letter case.
std::optional<std::vector<SizeRange>> named_sizes(std::string_view name);

/// Reads lines of a size and the share of flows up to it. Throws InputError with the line.
std::vector<SizeRange> read_size_file(const std::string& path);

}  // namespace pvrdma::sim
