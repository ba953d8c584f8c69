#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pvrdma {

inline constexpr std::size_t kCacheLine = 64;

/// Some of the simulator's own memory. It is only ever prefetched, so it may have been freed.
class Extent {
 public:
  Extent() = default;
  Extent(const void* start, std::size_t size) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::size_t lines = (address % kCacheLine + size + kCacheLine - 1) / kCacheLine;
    packed_ = address / kCacheLine << kCountBits | (lines < kMostLines ? lines : kMostLines);
  }
  template <typename T>
  static Extent of(const T& object) {
    return {&object, sizeof object};
  }

  void prefetch() const {
    std::uint64_t line = packed_ >> kCountBits;
    for (const std::uint64_t end = line + (packed_ & kMostLines); line != end; ++line) {
      __builtin_prefetch(reinterpret_cast<const void*>(line * kCacheLine));  // NOLINT(*-int-to-ptr)
      asm volatile("");  // Without it, GCC drops the loop as having no effect.
    }
  }

 private:
  static constexpr unsigned kCountBits = 7;
  static constexpr std::size_t kMostLines = (1U << kCountBits) - 1;

  std::uint64_t packed_ = 0;
};

/// What an alarm is going to work on. With hundreds of hosts, that has left the processor's caches
/// by the time it rings, so the scheduler asks for it one alarm earlier. It changes only speed.
using Footprint = std::array<Extent, 2>;

}  // namespace pvrdma
