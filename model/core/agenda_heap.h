#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/core/agenda_key.h"

namespace pvrdma {

/// A binary heap from which any item can be erased.
class AgendaHeap {
 public:
  void add_item() { positions_.push_back(kAbsent); }

  bool holds(std::uint32_t item) const { return positions_[item] != kAbsent; }
  Time next_due() const { return keys_.empty() ? kNever : keys_.front().due(); }

  void insert(AgendaKey key) {
    keys_.emplace_back();
    sift_up(keys_.size() - 1, key);
  }
  AgendaKey pop() {
    const AgendaKey first = keys_.front();
    erase(first.item());
    return first;
  }
  void erase(std::uint32_t item) {
    std::size_t hole = positions_[item];
    positions_[item] = kAbsent;
    const AgendaKey last = keys_.back();
    keys_.pop_back();
    if (hole == keys_.size()) return;
    for (std::size_t child = 2 * hole + 1; child < keys_.size(); child = 2 * hole + 1) {
      child += child + 1 < keys_.size() && keys_[child + 1] < keys_[child] ? 1 : 0;
      place(hole, keys_[child]);
      hole = child;
    }
    sift_up(hole, last);
  }

 private:
  static constexpr std::uint32_t kAbsent = ~0U;

  void place(std::size_t at, AgendaKey key) {
    keys_[at] = key;
    positions_[key.item()] = static_cast<std::uint32_t>(at);
  }
  void sift_up(std::size_t hole, AgendaKey key) {
    for (; hole > 0 && key < keys_[(hole - 1) / 2]; hole = (hole - 1) / 2)
      place(hole, keys_[(hole - 1) / 2]);
    place(hole, key);
  }

  std::vector<AgendaKey> keys_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace pvrdma
