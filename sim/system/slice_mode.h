#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pvrdma::sim {

enum class SliceMode : std::uint8_t { tlm, rtl, lockstep };

inline constexpr auto kSliceModeNames = std::to_array<std::string_view>({"tlm", "rtl", "lockstep"});

}  // namespace pvrdma::sim
