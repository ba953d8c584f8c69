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
    if (items_.empty()) alarm_.ring_by(at);
    items_.push({at, std::move(item)});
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
  };

  void deliver_due() {
    const Time current = now();
    while (!items_.empty() && items_.front().at <= current) {
      Entry entry = items_.pop();
      deliver_(entry.item);
    }
    if (!items_.empty()) alarm_.ring_by(items_.front().at);
  }

  std::function<void(T&)> deliver_;
  Fifo<Entry> items_;
  Alarm alarm_{[this] { deliver_due(); }};
};

}  // namespace pvrdma
