#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/slice/slice_factory.h"

namespace pvrdma::waves {
class WaveWriter;
}

namespace pvrdma::cosim {

enum class SliceMode : std::uint8_t { tlm, rtl, lockstep };

inline constexpr auto kSliceModeNames = std::to_array<std::string_view>({"tlm", "rtl", "lockstep"});

/// With `waves`, which must outlive the slices, the RTL's own signals are recorded too.
SliceFactory slice_factory(SliceMode mode, waves::WaveWriter* waves = nullptr);

}  // namespace pvrdma::cosim
