#pragma once

#include <cstdint>
#include <memory>
#include <queue>
#include <string>
#include <tuple>
#include <unordered_map>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/policy_registry.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// Chooses which of a send engine's QPs sends the next packet: by its policy, or else by weight,
/// or else round robin, a packet each.
class QpScheduler {
 public:
  struct Turn {
    SendRef context;
    Time since = 0;
  };

  explicit QpScheduler(const std::string& policy) : policy_(make_scheduler(policy)) {}

  /// The QP has something to send. It is added again after each turn, for as long as it has.
  void add(SendContext& context, bool had_turn) {
    if (policy_) [[unlikely]]
      return tell_policy(context, had_turn);
    if (context.virtual_time != 0) [[unlikely]]
      return due_.push({context.virtual_time, {SendRef(context), now()}});
    turns_.push({SendRef(context), now()});
  }
  bool empty() const { return turns_.empty() && due_.empty() && (!policy_ || offered_.empty()); }
  Turn take_turn() {
    if (!turns_.empty()) return turns_.pop();
    return policy_ ? ask_policy() : take_first_due();
  }

 private:
  struct Due {
    std::uint64_t virtual_time = 0;
    Turn turn;
    bool operator<(const Due& other) const {
      return std::tie(virtual_time, turn.since) > std::tie(other.virtual_time, other.turn.since);
    }
  };

  Turn take_first_due();
  void tell_policy(SendContext& context, bool had_turn);
  Turn ask_policy();

  Fifo<Turn> turns_;
  std::priority_queue<Due> due_;
  std::unique_ptr<SchedulerPolicy> policy_;
  std::unordered_map<std::uint32_t, Turn> offered_;  ///< What the policy holds, by handle.
};

}  // namespace pvrdma
