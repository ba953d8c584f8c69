#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "model/core/alarm.h"

namespace pvrdma {

/// Tells one waiter when the work that began before it asked has ended, however much began since.
class DrainBarrier {
 public:
  using Ticket = std::uint8_t;

  Ticket enter() {
    ++open_[current_];
    return current_;
  }
  void leave(Ticket ticket) {
    if (--open_[ticket] == 0 && ticket != current_ && waiter_ != nullptr) {
      std::exchange(waiter_, nullptr)->ring_by(now());
    }
  }
  void await(Alarm& waiter) {
    if (open_[current_] == 0) {
      waiter.ring_by(now());
      return;
    }
    waiter_ = &waiter;
    current_ ^= 1;
  }

 private:
  std::array<std::uint64_t, 2> open_{};
  Ticket current_ = 0;
  Alarm* waiter_ = nullptr;
};

}  // namespace pvrdma
