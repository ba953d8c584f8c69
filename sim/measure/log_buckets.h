#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace pvrdma::sim {

/// A cell for every 64-bit value, each no wider than 2^-Bits of the values in it. An octave takes
/// memory once it is used, so the size is bounded whatever the number of values.
template <typename Cell, unsigned Bits>
class LogBuckets {
 public:
  Cell& operator[](std::uint64_t value) {
    const auto octave = static_cast<unsigned>(std::bit_width(value >> Bits));
    if (!octaves_[octave]) octaves_[octave] = std::make_unique<Octave>();
    return (*octaves_[octave])[value >> shift_of(octave) & (kCells - 1)];
  }

  /// Calls `visit(cell, middle)`, from the smallest values upward.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (unsigned octave = 0; octave < octaves_.size(); ++octave) {
      if (!octaves_[octave]) continue;
      const std::uint64_t width = std::uint64_t{1} << shift_of(octave);
      const std::uint64_t first = octave == 0 ? 0 : kCells * width;
      for (std::size_t i = 0; i < kCells; ++i) {
        visit((*octaves_[octave])[i], first + i * width + width / 2);
      }
    }
  }

 private:
  static constexpr std::size_t kCells = std::size_t{1} << Bits;
  using Octave = std::array<Cell, kCells>;

  static unsigned shift_of(unsigned octave) { return octave == 0 ? 0 : octave - 1; }

  std::array<std::unique_ptr<Octave>, 65 - Bits> octaves_;
};

}  // namespace pvrdma::sim
