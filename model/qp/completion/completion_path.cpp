#include "model/qp/completion/completion_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma {
namespace {

constexpr auto kCompletionLabels = idle_or(abi::kWcStatusNames);

/// What the slice is told when the consumer index cannot be read.
constexpr std::uint32_t kUnreadableIndex = ~0U;

}  // namespace

CompletionPath::CompletionPath(QpEnvironment& env, QpErrors& errors, InterruptLine& interrupt)
    : env_(env),
      qp_errors_(errors),
      async_events_(env.scope, "async_ring", env.dma, interrupt, abi::Vector::async,
                    env.params.ring_retry),
      notifications_(env.scope, "notification_ring", env.dma, interrupt, abi::Vector::cq,
                     env.params.ring_retry),
      stalls_(env.scope, "cq.output_stalls"),
      written_(env.scope, "cq.entries"),
      errors_(env.scope, "cq.error_entries"),
      dropped_(env.scope, "cq.dropped_entries"),
      status_signal_(env.scope.signal("qp.completion", 5, kCompletionLabels)),
      qp_signal_(env.scope.signal("qp.completion_qp", 16)) {}

void CompletionPath::connect(Slice& slice, DrainBarrier& work,
                             std::function<void(bool)> on_backlog) {
  on_backlog_ = std::move(on_backlog);
  slice_ = &slice;
  slice_work_ = &work;
}

void CompletionPath::attach_event_rings(HostRing async, HostRing notifications) {
  async_events_.attach(std::move(async));
  notifications_.attach(std::move(notifications));
}

void CompletionPath::submit(std::uint32_t cq, const abi::Cqe& cqe, bool solicited,
                            OperationId operation, std::span<const std::uint8_t> payload) {
  if (cq == kNoHandle) return;
  if (free_tags_.empty()) {
    free_tags_.push_back(static_cast<std::uint32_t>(pending_.size()));
    pending_.emplace_back();
  }
  const std::uint32_t tag = free_tags_.back();
  free_tags_.pop_back();
  latest_tag_ = tag;
  Pending& pending = pending_[tag];
  pending.cqe = cqe;
  pending.cqe.port_num = 1;
  pending.payload_size = static_cast<std::uint32_t>(payload.size());
  if (!payload.empty()) {
    std::ranges::copy_backward(payload, pending.payload.end());
    pending.cqe.option_flags = abi::kCqeHasPayload;
  }
  pending.cq = cq;
  pending.operation = operation;
  pending.ticket = slice_work_->enter();

  const bool failed = cqe.status != abi::WcStatus::success;
  if (failed) ++errors_;
  status_signal_.span(static_cast<std::uint32_t>(cqe.status) + 1, now(), now());
  qp_signal_.set(cqe.qp, now());
  env_.scope.monitor().note_progress(now());
  slice_->complete({cq, tag, solicited || failed});
  update_backlog();
}

void CompletionPath::fail_receive(const QueuePair& qp, std::uint64_t wr_id, abi::WcStatus status) {
  submit(qp.recv_cq,
         {.wr_id = wr_id, .qp = qp.handle, .opcode = abi::WcOpcode::recv, .status = status}, false,
         {});
}

void CompletionPath::revoke_success(const QueuePair& qp) {
  const auto revoke = [&qp](abi::Cqe& cqe) {
    if (cqe.qp == qp.handle && cqe.status == abi::WcStatus::success)
      cqe.status = abi::WcStatus::loc_prot_err;
  };
  for (Pending& pending : pending_) revoke(pending.cqe);
  for (DmaRequest* write : env_.dma.unfinished_writes(DmaPurpose::cqe)) {
    const std::span<const std::uint8_t> old = DmaPort::data_to_write(*write);
    std::vector<std::uint8_t> bytes(old.begin(), old.end());
    auto cqe = abi::load<abi::Cqe>(old.last(sizeof(abi::Cqe)));
    revoke(cqe);
    std::ranges::copy_backward(abi::bytes_of(cqe), bytes.end());
    DmaPort::amend(*write, bytes);
  }
}

void CompletionPath::raise(abi::EventType type, std::uint32_t handle) {
  const std::uint64_t event = std::uint64_t{handle} << 32 | static_cast<std::uint32_t>(type);
  if (latest_tag_ < pending_.size() && pending_[latest_tag_].ticket) {
    held_events_.emplace_back(latest_tag_, event);
  } else {
    async_events_.push(event);
  }
}

void CompletionPath::reset() {
  for (std::uint32_t tag = 0; tag < pending_.size(); ++tag) {
    if (pending_[tag].ticket) free_tag(tag);
  }
  unpublished_.clear();
  queries_.clear();
  ++epoch_;
}

// The slice may be somebody's faulty RTL, which must end in a failure and not in a crash.
bool CompletionPath::in_use(std::uint32_t tag) const {
  if (tag < pending_.size() && pending_[tag].ticket) return true;
  env_.scope.monitor().fail(
      {"assertion",
       fmt::format("{}: the slice returned completion tag {}, which it does not hold",
                   env_.scope.name(), tag),
       now()});
  return false;
}

void CompletionPath::free_tag(std::uint32_t tag) {
  slice_work_->leave(pending_[tag].ticket.value_or(0));
  pending_[tag].ticket.reset();
  free_tags_.push_back(tag);
  update_backlog();
  if (held_events_.empty()) return;
  for (const auto& [awaited, event] : held_events_) {
    if (awaited == tag) async_events_.push(event);
  }
  std::erase_if(held_events_, [tag](const auto& held) { return held.first == tag; });
}

void CompletionPath::write_cqe(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot,
                               bool phase) {
  static_assert(offsetof(Pending, cqe) == abi::kMaxRecvInCqe);
  const CompletionQueue* queue = env_.objects.cqs.find(cq);
  if (queue == nullptr || queue->unwritable) {
    drop_cqe(tag);
    return;
  }
  if (!in_use(tag)) return;
  Pending& pending = pending_[tag];
  if (queue->valid_bit && phase) pending.cqe.option_flags |= abi::kCqePhase;
  const std::uint32_t size = pending.payload_size + sizeof(abi::Cqe);
  env_.dma.post(DmaPurpose::cqe, queue->ring.entry_address(slot) + queue->ring.stride - size,
                abi::bytes_of(pending).subspan(abi::kMaxRecvInCqe - pending.payload_size, size),
                pending.operation, [this, cq](const DmaResult&) { on_unwritable(cq); });
  ++written_;
  slots_.push(env_.dma.writes_begun());
  update_ready();
  if (queue->valid_bit) {
    free_tag(tag);
  } else {
    unpublished_.push(tag);
  }
}

void CompletionPath::update_ready() {
  while (!slots_.empty() && slots_.front() <= env_.dma.writes_ended()) slots_.drop_front();
  const bool full = slots_.size() >= env_.params.cqe_slots;
  if (full) env_.dma.await_write(write_alarm_);
  if (full == std::exchange(stalling_, full)) return;
  if (full) ++stalls_;
  slice_->set_dma_ready(!full);
}

// Payload would otherwise go on overtaking the CQEs that wait, until the driver, which reposts only
// when it sees them, had no receives left.
void CompletionPath::update_backlog() {
  if (!stalling_ && !backlog_) [[likely]] {
    return;
  }
  const bool backlog = pending_.size() - free_tags_.size() >= env_.params.cqe_slots;
  if (backlog != std::exchange(backlog_, backlog)) on_backlog_(backlog);
}

void CompletionPath::drop_cqe(std::uint32_t tag) {
  ++dropped_;
  if (in_use(tag)) free_tag(tag);
}

void CompletionPath::write_index(std::uint32_t cq, std::uint32_t producer) {
  const bool follows_cqe = !unpublished_.empty() && pending_[unpublished_.front()].cq == cq;
  const CompletionQueue* queue = env_.objects.cqs.find(cq);
  if (queue != nullptr && !queue->unwritable) {
    env_.dma.post(DmaPurpose::cq_index, queue->ring.producer_address(), abi::bytes_of(producer),
                  follows_cqe ? pending_[unpublished_.front()].operation : OperationId{},
                  [this, cq](const DmaResult&) { on_unwritable(cq); });
  }
  if (!follows_cqe) return;
  if (const std::uint32_t tag = unpublished_.pop(); in_use(tag)) free_tag(tag);
}

void CompletionPath::read_index(IndexRead read) {
  const CompletionQueue* queue = env_.objects.cqs.find(read.cq);
  queries_.push({read, queue != nullptr});
  if (queue == nullptr) {
    if (queries_.size() == 1) reply_to_oldest(kUnreadableIndex);
    return;
  }
  env_.dma.fetch(
      DmaPurpose::cq_index, queue->ring.consumer_address(), sizeof(std::uint32_t),
      [this, epoch = epoch_](const DmaResult& result) {
        if (epoch == epoch_)
          reply_to_oldest(result.ok ? abi::load<std::uint32_t>(result.data) : kUnreadableIndex);
      });
}

void CompletionPath::reply_to_oldest(std::uint32_t consumer) {
  slice_->index_reply({queries_.pop().read, consumer});
  while (!queries_.empty() && !queries_.front().fetching)
    slice_->index_reply({queries_.pop().read, kUnreadableIndex});
}

void CompletionPath::notify(std::uint32_t cq) {
  if (env_.objects.cqs.find(cq) != nullptr) notifications_.push(cq);
}

void CompletionPath::overflow(std::uint32_t cq) {
  CompletionQueue* queue = env_.objects.cqs.find(cq);
  if (queue == nullptr) return;
  env_.scope.diagnose(
      "cq_overflow",
      fmt::format("CQ {} is full at its cqe of {}", cq, queue->ring.geometry.entries), now());
  stop(*queue);
}

void CompletionPath::on_unwritable(std::uint32_t cq) {
  CompletionQueue* queue = env_.objects.cqs.find(cq);
  if (queue == nullptr) return;
  queue->unwritable = true;
  // An index must not publish the entry that was lost.
  for (DmaRequest* write : env_.dma.unfinished_writes(DmaPurpose::cq_index)) {
    if (write->get_address() == queue->ring.producer_address()) DmaPort::cancel(*write);
  }
  stop(*queue);
}

void CompletionPath::stop(CompletionQueue& queue) {
  if (std::exchange(queue.failed, true)) return;
  raise(abi::EventType::cq_err, queue.handle);
  qp_errors_.fail_users(env_.objects.users_of(queue));
}

}  // namespace pvrdma
