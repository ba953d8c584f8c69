#pragma once

#include <cstdint>

#include "model/core/parameters.h"

namespace pvrdma::waves {

struct TraceParams {
  std::uint64_t max_size = std::uint64_t{1} << 30;

  void declare(ParameterTable& table) {
    table.quantity("trace.max_size", max_size, Unit::size, {1 << 16, std::uint64_t{1} << 40},
                   "Size of VCD text, before any FST compression, at which the waves stop");
  }
};

}  // namespace pvrdma::waves
