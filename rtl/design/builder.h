#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "rtl/cosim/rtl.h"
#include "rtl/design/design.h"

namespace pvrdma::cosim {

enum class RtlSize : std::uint8_t { small, large };

struct BuildPlaces {
  std::filesystem::path data;   ///< The program's, which has the harness.
  std::filesystem::path cache;  ///< Empty if the environment names none.
  /// Told when there is something to wait for.
  std::function<void(const std::string&)> announce;
};

/// What reports call the RTL that is part of the program.
std::string built_in_rtl_name();

/// Compiles the design as large_rtl() or small_rtl() was, unless the cache has it, and loads it for
/// good. The program must export its symbols. Throws InputError with what the tools said.
const RtlBuild& load_rtl(const Design& design, RtlSize size, const BuildPlaces& places);

}  // namespace pvrdma::cosim
