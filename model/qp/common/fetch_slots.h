#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace pvrdma {

/// Counts the index fetches of all queues. While every slot is taken, work stays in the slice.
class FetchSlots {
 public:
  FetchSlots(std::uint64_t slots, std::function<void(bool any_free)> on_change)
      : slots_(slots), on_change_(std::move(on_change)) {}

  void take() {
    if (++taken_ == slots_) on_change_(false);
  }
  void give_back() {
    if (taken_-- == slots_) on_change_(true);
  }

 private:
  std::uint64_t slots_;
  std::uint64_t taken_ = 0;
  std::function<void(bool)> on_change_;
};

}  // namespace pvrdma
