#include "model/qp/receive/receive_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pvrdma {

void ReceiveQueue::serve(const QueuePair& owner) {
  start(&owner.recv_ring);
  owner_ = &owner;
}

void ReceiveQueue::serve(SharedReceiveQueue& shared) {
  start(&shared.ring);
  shared_ = &shared;
}

void ReceiveQueue::detach() { start(nullptr); }

void ReceiveQueue::start(const HostRing* ring) {
  attach(ring);
  owner_ = nullptr;
  shared_ = nullptr;
  ready_.clear();
  taken_ = takers_ = 0;
  waiters_.clear();
}

ReceiveQueue::Supply ReceiveQueue::take(Time arrival, RecvWqe& wqe) {
  if (!ready_.empty()) {
    std::swap(wqe, ready_.front());
    ready_.drop_front();
    ++taken_;
    if (shared_ != nullptr && available() < shared_->attr.srq_limit) {
      shared_->attr.srq_limit = 0;
      services_.completions.raise(abi::EventType::srq_limit_reached, shared_->handle);
    }
    top_up();
    return Supply::taken;
  }
  if (available() == 0) {
    if (broken() || index_as_of() >= arrival) return Supply::none;
    if (!index_in_flight()) read_index({now(), now()});
  }
  return Supply::coming;
}

void ReceiveQueue::expect_takers(int change) {
  takers_ += static_cast<std::uint32_t>(change);
  if (change > 0) top_up();
}

bool ReceiveQueue::flushing() const {
  return owner_ != nullptr && owner_->state() == abi::QpState::err;
}

void ReceiveQueue::flush() {
  release(taken_ += static_cast<std::uint32_t>(ready_.size()));
  for (; !ready_.empty(); ready_.drop_front()) {
    services_.completions.fail_receive(*owner_, ready_.front().wr_id, abi::WcStatus::wr_flush_err);
  }
  top_up();
}

std::uint32_t ReceiveQueue::room() const {
  const std::uint32_t held = requested() - taken_;
  const std::uint32_t needed =
      std::min(takers_, static_cast<std::uint32_t>(env().params.wqe_prefetch));
  const std::uint32_t ahead = env().options.recv_prefetch || flushing() ? prefetch_room(held) : 0;
  return std::max(needed - std::min(needed, held), ahead);
}

void ReceiveQueue::on_wqe(std::uint32_t /*sequence*/, std::span<const std::uint8_t> bytes,
                          Time /*wait*/) {
  RecvWqe& wqe = ready_.recycle_back();
  wqe.pd = shared_ != nullptr ? shared_->pd : owner_->pd;
  const std::uint32_t max_sge =
      shared_ != nullptr ? shared_->attr.max_sge : owner_->attr.cap.max_recv_sge;
  const std::string problem = parse_recv_wqe(bytes, max_sge, wqe);
  if (!problem.empty())
    env().scope.diagnose("bad_wqe", fmt::format("{}: {}", name(), problem), now());
}

void ReceiveQueue::on_news() {
  if (flushing()) flush();
  for (const auto waiter : waiters_) {
    if (const QpContext* taker = waiter.get()) services_.on_supply(taker->handle());
  }
  waiters_.clear();
}

void ReceiveQueue::on_broken() {
  if (owner_ != nullptr) {
    services_.errors.fail(owner_->handle, abi::EventType::qp_fatal);
    return;
  }
  shared_->failed = true;
  services_.completions.raise(abi::EventType::srq_err, shared_->handle);
  services_.errors.fail_users(env().objects.users_of(*shared_));
}

std::string ReceiveQueue::name() const {
  return shared_ != nullptr ? fmt::format("SRQ {}", shared_->handle)
                            : fmt::format("receive queue of QP {}", owner_->handle);
}

}  // namespace pvrdma
