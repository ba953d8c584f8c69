#include "model/qp/transmit/qp_scheduler.h"

#include <fmt/core.h>

#include <stdexcept>

namespace pvrdma {

QpScheduler::Turn QpScheduler::take_first_due() {
  const Turn turn = due_.top().turn;
  due_.pop();
  return turn;
}

void QpScheduler::tell_policy(SendContext& context, bool had_turn) {
  // A QP that was reset while it waited keeps its place.
  if (!offered_.insert_or_assign(context.handle(), Turn{SendRef(context), now()}).second) return;
  const SendWqe* wqe = context.requester.unsent();
  policy_->add({.qp = context.handle(),
                .message_bytes = wqe != nullptr ? wqe->length : 0,
                .mid_message = wqe != nullptr && !context.requester.current_is_fresh(),
                .had_turn = had_turn,
                .now = now()});
}

QpScheduler::Turn QpScheduler::ask_policy() {
  const std::uint32_t handle = policy_->take(now());
  const auto taken = offered_.extract(handle);
  if (taken) return taken.mapped();
  throw std::out_of_range(
      fmt::format("a scheduler policy chose QP {}, which was not waiting for a turn", handle));
}

}  // namespace pvrdma
