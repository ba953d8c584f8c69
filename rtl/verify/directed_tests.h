#pragma once

#include <cstdint>
#include <string_view>

#include "model/core/random.h"
#include "rtl/cosim/rtl.h"
#include "rtl/verify/driver.h"

namespace pvrdma::cosim {

/// A test that goes where random traffic does not: to the limit of a table, a FIFO, a ring or a
/// counter, or into a flood that could starve something. The checkers judge it like any other.
struct DirectedTest {
  std::string_view name;
  Moderation (*moderation)(std::uint32_t timers) = nullptr;
  void (*run)(Driver& driver, Random& random, const RtlBuild& build) = nullptr;
};

/// Seeds 21 to 28 of every 200 each run one in place of random traffic. Null for the others.
const DirectedTest* directed_test(std::uint64_t seed);

}  // namespace pvrdma::cosim
