#pragma once

#include <cstdint>

namespace pvrdma {

/// What the function's link has trained to.
struct PcieLink {
  std::uint32_t generation = 4;
  std::uint32_t lanes = 16;
};

}  // namespace pvrdma
