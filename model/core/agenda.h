#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/core/time.h"

namespace pvrdma {

/// Numbered items in order of time, and at one time in order of number.
///
/// Two hosts have about a dozen items, for which a sorted array is much quicker than a heap. So the
/// earliest are kept in one, and a heap takes the rest.
class Agenda {
 public:
  /// Makes room for one more item, and returns its number.
  std::uint32_t add_item() {
    positions_.push_back(kInArray);
    return static_cast<std::uint32_t>(positions_.size() - 1);
  }

  Time next_due() const {
    if (soon_count_ > 0) return due_of(soon_[soon_count_ - 1]);
    return heap_.empty() ? kNever : due_of(heap_.front());
  }

  std::uint32_t pop() {
    if (soon_count_ > 0) return item_of(soon_[--soon_count_]);
    const std::uint32_t item = item_of(heap_.front());
    erase(item);
    return item;
  }

  /// The item must not be there.
  void insert(std::uint32_t item, Time due) {
    const Key key = Key{due} << 64 | item;
    if (!heap_.empty() && key > heap_.front()) {
      push_heap(key);
      return;
    }
    std::size_t at = soon_count_++;
    for (; at > 0 && soon_[at - 1] < key; --at) soon_[at] = soon_[at - 1];
    soon_[at] = key;
    if (soon_count_ == soon_.size()) {
      push_heap(soon_.front());
      close_gap(0);
    }
  }

  /// The item must be there.
  void erase(std::uint32_t item) {
    std::size_t hole = positions_[item];
    if (hole == kInArray) {
      hole = soon_count_ - 1;
      while (item_of(soon_[hole]) != item) --hole;
      close_gap(hole);
      return;
    }
    positions_[item] = kInArray;
    const Key last = heap_.back();
    heap_.pop_back();
    if (hole == heap_.size()) return;
    for (std::size_t child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
      child += child + 1 < heap_.size() && heap_[child + 1] < heap_[child] ? 1 : 0;
      place(hole, heap_[child]);
      hole = child;
    }
    sift_up(hole, last);
  }

 private:
  __extension__ using Key = unsigned __int128;
  static constexpr std::uint32_t kInArray = ~0U;

  static Time due_of(Key key) { return static_cast<Time>(key >> 64); }
  static std::uint32_t item_of(Key key) { return static_cast<std::uint32_t>(key); }

  void close_gap(std::size_t at) {
    for (--soon_count_; at < soon_count_; ++at) soon_[at] = soon_[at + 1];
  }
  void place(std::size_t at, Key key) {
    heap_[at] = key;
    positions_[item_of(key)] = static_cast<std::uint32_t>(at);
  }
  void sift_up(std::size_t hole, Key key) {
    for (; hole > 0 && key < heap_[(hole - 1) / 2]; hole = (hole - 1) / 2)
      place(hole, heap_[(hole - 1) / 2]);
    place(hole, key);
  }
  void push_heap(Key key) {
    heap_.emplace_back();
    sift_up(heap_.size() - 1, key);
  }

  std::array<Key, 24> soon_{};  ///< The latest first, and all earlier than any in the heap.
  std::size_t soon_count_ = 0;
  std::vector<Key> heap_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace pvrdma
