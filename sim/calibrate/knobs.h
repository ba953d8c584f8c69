#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace pvrdma::sim {

/// A physical parameter that the fit may turn, as a number in which times are linear.
struct Knob {
  /// Nanoseconds, nanoseconds for each byte, or a share.
  enum class Kind : std::uint8_t { time, rate, share };

  const char* key = "";
  Kind kind = Kind::time;
  double lowest = 0;
  double highest = 0;
  double spread = 0;  ///< How much it plausibly differs between machines.

  double number_of(const std::string& text) const;
  std::string text_of(double number) const;
};

std::span<const Knob> all_knobs();

}  // namespace pvrdma::sim
