#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/policy_registry.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// Chooses which of a send engine's QPs sends the next packet: by its policy, or else round robin,
/// a packet each.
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
    turns_.push({SendRef(context), now()});
  }
  bool empty() const { return turns_.empty() && offered_.empty(); }
  Turn take_turn() { return policy_ ? ask_policy() : turns_.pop(); }

 private:
  void tell_policy(SendContext& context, bool had_turn);
  Turn ask_policy();

  Fifo<Turn> turns_;
  std::unique_ptr<SchedulerPolicy> policy_;
  std::unordered_map<std::uint32_t, Turn> offered_;  ///< What the policy holds, by handle.
};

}  // namespace pvrdma
