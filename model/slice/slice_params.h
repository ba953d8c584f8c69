#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma {

struct SliceParams {
  std::uint64_t clock = 500'000'000;

  void declare(ParameterTable& table) {
    table.quantity("slice.clock", clock, Unit::frequency, {100'000, 10'000'000'000},
                   "Clock of the doorbell and CQ logic");
  }
};

}  // namespace pvrdma
