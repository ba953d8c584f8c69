#pragma once

#include <cstdint>

namespace pvrdma::abi {

struct Ring {
  std::uint32_t prod_tail;
  std::uint32_t cons_head;
};

/// The start of a ring's header page. Send queues use `tx`; every other ring uses `rx`.
struct RingState {
  Ring tx;
  Ring rx;
};

inline constexpr std::uint32_t kTxProducerOffset = 0;
inline constexpr std::uint32_t kTxConsumerOffset = 4;
inline constexpr std::uint32_t kRxProducerOffset = 8;
inline constexpr std::uint32_t kRxConsumerOffset = 12;

/// Index arithmetic of a ring of 2^n entries. An index counts two laps, to tell full from empty.
struct RingGeometry {
  std::uint32_t entries = 1;

  /// The index that a free-running count stands for.
  constexpr std::uint32_t index(std::uint32_t count) const { return count & (2 * entries - 1); }
  constexpr std::uint32_t slot(std::uint32_t count) const { return count & (entries - 1); }
  constexpr bool is_valid(std::uint32_t value) const { return value == index(value); }
  /// Above `entries`, the indices are corrupt.
  constexpr std::uint32_t occupancy(std::uint32_t tail, std::uint32_t head) const {
    return index(tail - head);
  }
};

/// The entries of an async or notification ring that Linux really uses. It masks indices with a
/// count that is not a power of two, which leaves that count's lowest set bit.
constexpr std::uint32_t device_ring_entries(std::uint32_t num_pages, std::uint32_t entry_size) {
  const std::uint32_t nominal = (num_pages - 1) * 4096 / entry_size;
  return nominal & (~nominal + 1);
}

}  // namespace pvrdma::abi
