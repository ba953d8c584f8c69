#pragma once

#include <cstddef>
#include <cstdint>

namespace pvrdma {

inline constexpr std::size_t kCacheLine = 64;

/// The simulator's own memory that an alarm is going to work on. With hundreds of hosts, that has
/// left the processor's caches by the time it rings, so the scheduler asks for it one alarm
/// earlier. It is only ever prefetched, so it may have been freed.
class Footprint {
 public:
  Footprint() = default;
  Footprint(const void* start, std::size_t size) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::size_t lines = (address % kCacheLine + size + kCacheLine - 1) / kCacheLine;
    packed_ = address / kCacheLine << kCountBits | (lines < kMostLines ? lines : kMostLines);
  }

  static Footprint around(const void* middle, std::size_t reach) {
    // NOLINTNEXTLINE(*-int-to-ptr): it may start before any object.
    return {reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(middle) - reach),
            2 * reach};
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

/// What a delay line names for an item. A type that refers to much memory overloads it.
template <typename T>
Footprint footprint_of(const T& /*item*/) {
  return {};
}

}  // namespace pvrdma
