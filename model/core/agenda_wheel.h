#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/core/agenda_key.h"

namespace pvrdma {

/// A timing wheel: a list of items for each tick, at a cost that does not grow with their number.
/// All its items must lie within one turn.
class AgendaWheel {
 public:
  static constexpr Time kTick = 1024;
  static constexpr std::uint32_t kSlots = 4096;
  static constexpr Time kTurn = kTick * kSlots;

  AgendaWheel() { heads_.fill(kNone); }

  void add_item() { links_.emplace_back(); }
  std::size_t size() const { return size_; }

  void insert(AgendaKey key) {
    const std::uint32_t slot = slot_of(key.due());
    const std::uint32_t next = std::exchange(heads_[slot], key.item());
    links_[key.item()] = {key.due(), next, kNone};
    if (next != kNone) links_[next].previous = key.item();
    occupied_[slot / 64] |= bit_of(slot);
    ++size_;
  }
  void erase(std::uint32_t item) {
    const Link& link = links_[item];
    const std::uint32_t slot = slot_of(link.due);
    (link.previous == kNone ? heads_[slot] : links_[link.previous].next) = link.next;
    if (link.next != kNone) links_[link.next].previous = link.previous;
    if (heads_[slot] == kNone) occupied_[slot / 64] &= ~bit_of(slot);
    --size_;
  }

  /// The start of the first tick that has items. There must be one, and none before `from`.
  Time first_tick(Time from) const {
    const std::uint32_t start = slot_of(from);
    std::uint32_t word = start / 64;
    std::uint64_t bits = occupied_[word] & ~(bit_of(start) - 1);
    while (bits == 0) bits = occupied_[word = (word + 1) % occupied_.size()];
    return from + (word * 64 + std::countr_zero(bits) - start) % kSlots * kTick;
  }
  /// Moves the items of a tick to the end of `keys`, the last inserted first.
  void take(Time tick, std::vector<AgendaKey>& keys) {
    const std::uint32_t slot = slot_of(tick);
    occupied_[slot / 64] &= ~bit_of(slot);
    for (std::uint32_t item = std::exchange(heads_[slot], kNone); item != kNone;
         item = links_[item].next) {
      keys.emplace_back(links_[item].due, item);
      --size_;
    }
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;

  struct Link {
    Time due = 0;
    std::uint32_t next = kNone;
    std::uint32_t previous = kNone;
  };

  static std::uint32_t slot_of(Time time) { return time / kTick % kSlots; }
  static std::uint64_t bit_of(std::uint32_t slot) { return std::uint64_t{1} << slot % 64; }

  std::vector<Link> links_;
  std::size_t size_ = 0;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::array<std::uint32_t, kSlots> heads_{};
};

}  // namespace pvrdma
