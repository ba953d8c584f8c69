#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>
#include <utility>

#include "model/core/alarm.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// QPs that have something to send, and must wait for a known time.
class HeldQps {
 public:
  explicit HeldQps(std::function<void(SendContext&)> on_free) : on_free_(std::move(on_free)) {}

  /// If it is held already, this time replaces the other.
  void hold(SendContext& context, Time until) {
    context.held_until = until;
    held_.push({until, holds_++, SendRef(context)});
    alarm_.ring_by(until);
  }

 private:
  struct Held {
    Time until = 0;
    std::uint64_t order = 0;
    SendRef context;
    bool operator<(const Held& other) const {
      return std::tie(until, order) > std::tie(other.until, other.order);
    }
  };

  void release() {
    while (!held_.empty() && held_.top().until <= now()) {
      SendContext* context = held_.top().context.get();
      const bool is_current = context != nullptr && context->held_until == held_.top().until;
      held_.pop();
      if (!is_current) continue;
      context->held_until = kNever;
      on_free_(*context);
    }
    if (!held_.empty()) alarm_.ring_by(held_.top().until);
  }

  std::function<void(SendContext&)> on_free_;
  std::priority_queue<Held> held_;
  std::uint64_t holds_ = 0;
  Alarm alarm_{[this] { release(); }};
};

}  // namespace pvrdma
