#pragma once

#include <functional>
#include <utility>

#include "model/core/alarm.h"
#include "model/core/fifo.h"

namespace pvrdma {

/// Hands items to a function at their times, in order: none overtakes an earlier one.
template <typename T>
class DelayLine {
 public:
  explicit DelayLine(std::function<void(T&)> deliver) : deliver_(std::move(deliver)) {}

  void push(Time at, T item) {
    const Footprint footprint = footprint_of(item);
    push(at, std::move(item), footprint);
  }
  /// `footprint` is what its delivery will work on.
  void push(Time at, T item, Footprint footprint) {
    items_.push({at, std::move(item), footprint});
    if (items_.size() == 1) await_first();
  }
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  void clear() {
    items_.clear();
    alarm_.cancel();
  }

 private:
  struct Entry {
    Time at = 0;
    T item{};
    Footprint footprint;
  };

  void deliver_due() {
    const Time current = now();
    while (!items_.empty() && items_.front().at <= current) {
      Entry entry = items_.pop();
      deliver_(entry.item);
    }
    if (!items_.empty()) await_first();
  }

  void await_first() {
    alarm_.expect(items_.front().footprint);
    alarm_.ring_by(items_.front().at);
  }

  std::function<void(T&)> deliver_;
  Fifo<Entry> items_;
  Alarm alarm_{[this] { deliver_due(); }};
};

}  // namespace pvrdma
