#pragma once

#include <string>
#include <vector>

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
  std::string comment;  ///< For the file's header.
};

}  // namespace pvrdma::waves
