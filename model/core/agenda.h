#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/core/agenda_heap.h"
#include "model/core/agenda_key.h"
#include "model/core/agenda_wheel.h"

namespace pvrdma {

/// Numbered items in order of time, and at one time in order of number.
///
/// Those before a boundary are in a sorted array, those of the next few microseconds on a wheel,
/// and the rest in a heap. A few hosts have no boundary: for their dozen items the array is
/// quickest.
class Agenda {
 public:
  /// Makes room for one more item, and returns its number.
  std::uint32_t add_item();

  Time next_due() {
    if (soon_.empty() && wheel_.size() != 0) advance();
    return soon_.empty() ? heap_.next_due() : soon_.back().due();
  }
  /// Only straight after next_due() has named a time.
  std::uint32_t pop() {
    if (soon_.empty()) advance();
    const std::uint32_t item = soon_.back().item();
    soon_.pop_back();
    return item;
  }

  /// The item must not be there.
  void insert(std::uint32_t item, Time due) {
    const AgendaKey key(due, item);
    if (due >= boundary_) return defer(key);
    soon_.push_back(key);
    auto at = soon_.end() - 1;
    for (; at != soon_.begin() && at[-1] < key; --at) *at = at[-1];
    *at = key;
  }
  /// The item must be there, for that time.
  void erase(std::uint32_t item, Time due) {
    if (due >= boundary_) return heap_.holds(item) ? heap_.erase(item) : wheel_.erase(item);
    auto at = soon_.end() - 1;
    while (at->item() != item) --at;
    for (; at + 1 != soon_.end(); ++at) *at = at[1];
    soon_.pop_back();
  }

  /// How many items are on the wheel.
  std::size_t crowd() const { return wheel_.size(); }
  /// The first three items. The crowd must be at least three.
  std::array<std::uint32_t, 3> upcoming() {
    while (soon_.size() < 3) advance();
    return {soon_.end()[-1].item(), soon_.end()[-2].item(), soon_.end()[-3].item()};
  }

 private:
  void defer(AgendaKey key) {
    return key.due() - boundary_ < AgendaWheel::kTurn ? wheel_.insert(key) : heap_.insert(key);
  }
  /// Moves the boundary past the first tick that has items.
  void advance();

  std::vector<AgendaKey> soon_;  ///< The latest first.
  Time boundary_ = kNever;
  std::uint32_t items_ = 0;
  AgendaHeap heap_;
  AgendaWheel wheel_;
};

}  // namespace pvrdma
