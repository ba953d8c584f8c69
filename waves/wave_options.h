#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma::waves {

/// What to record, and where.
struct WaveOptions {
  std::string path;  ///< FST if it ends in ".fst"; "-" is VCD on standard output.
  Time from = 0;
  Time to = kNever;
  Time last = kNever;  ///< Keeps only this much before the failure, or before the end.
  /// Keeps the signals whose dotted name contains one of these, such as "node.0" or "slice.rtl".
  std::vector<std::string> scopes;
};

struct TraceParams {
  std::uint64_t max_size = std::uint64_t{1} << 30;

  void declare(ParameterTable& table) {
    table.quantity("trace.max_size", max_size, Unit::size, {1 << 16, std::uint64_t{1} << 40},
                   "Size of VCD text, before any FST compression, at which the waves stop");
  }
};

}  // namespace pvrdma::waves
