#pragma once

#include <cstdint>

#include "model/core/time.h"

namespace pvrdma {

/// Orders numbered items by time, and at one time by number, in one comparison.
class AgendaKey {
 public:
  AgendaKey() = default;
  AgendaKey(Time due, std::uint32_t item) : bits_(Bits{due} << 64 | item) {}

  Time due() const { return static_cast<Time>(bits_ >> 64); }
  std::uint32_t item() const { return static_cast<std::uint32_t>(bits_); }
  bool operator<(AgendaKey other) const { return bits_ < other.bits_; }

 private:
  __extension__ using Bits = unsigned __int128;
  Bits bits_ = 0;
};

}  // namespace pvrdma
