#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/slice/streams.h"

namespace pvrdma::cosim {

/// The first thing that a checker finds wrong with the RTL.
struct Mismatch {
  Cycle cycle = 0;
  std::string stream;
  std::string expected;
  std::string actual;
  /// Whole lines that lead to the cause: the last steps, the model's entry, and what they suggest.
  std::string context;
  std::optional<std::uint32_t> cq;  ///< The CQ that it concerns, if any.
};

/// Such as "stream index: expected {cq=0 producer=2}, RTL gave {cq=0 producer=3}", and the context.
std::string to_string(const Mismatch& mismatch);

}  // namespace pvrdma::cosim
