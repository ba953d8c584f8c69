#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "sim/calibrate/measurements.h"
#include "tb/cli/scratch.h"

namespace pvrdma::sim {

/// As the file in.txt.
inline Measurements read_text(const std::string& text,
                              const std::vector<std::string>& systems = {}) {
  const Scratch scratch;
  return read_measurements({save("in.txt", text)}, systems);
}

/// Matches a sample.
inline auto takes(std::uint64_t bytes, double ns) {
  return testing::AllOf(testing::Field(&Sample::bytes, bytes),
                        testing::Field(&Sample::ns, testing::DoubleNear(ns, ns * 1e-4)));
}

}  // namespace pvrdma::sim
