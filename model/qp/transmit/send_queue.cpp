#include "model/qp/transmit/send_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/core/byte_clock.h"
#include "model/objects/wqe_size.h"

namespace pvrdma {

void SendQueue::restart(const QueuePair* qp) {
  qp_ = qp;
  attach(qp != nullptr ? &qp->send_ring : nullptr);
  pushed_.clear();
}

void SendQueue::note_pushed(std::uint32_t producer, std::span<const std::uint8_t> wqe) {
  if (pushed_.size() >= env().params.wqe_prefetch) return;
  Pushed& pushed = pushed_.recycle_back();
  pushed.producer = producer;
  pushed.wqe.assign(wqe.begin(), wqe.end());
}

void SendQueue::on_send_doorbell(DoorbellTimes times) {
  for (; !pushed_.empty(); pushed_.drop_front()) {
    const std::uint32_t sequence = requested();
    if (now() < next_push_at_ || !claim_pushed(pushed_.front().producer)) continue;
    ++services_.pushed_wqes;
    on_posted(sequence, sequence + 1, times, nullptr);
    on_wqe(sequence, pushed_.front().wqe, 0);
    if (const Time interval = env().params.push_interval; interval != 0) {
      const ByteClock port(static_cast<double>(env().port_rate));
      next_push_at_ = now() + interval + port(requester_.newest().length);
    }
  }
  on_doorbell(times);
}

std::uint32_t SendQueue::room() const {
  if (qp_->state() < abi::QpState::rts) return 0;
  return prefetch_room(requested() - requester_.fresh_sequence());
}

void SendQueue::on_posted(std::uint32_t first, std::uint32_t end, DoorbellTimes times,
                          const DmaResult* index) {
  const Scope& scope = env().scope;
  for (std::uint32_t sequence = first; sequence != end; ++sequence) {
    const OperationId operation = env().operation(*qp_, sequence);
    scope.milestone(operation, Stage::doorbell, times.rung);
    if (times.context > times.rung) scope.milestone(operation, Stage::context_fetch, times.context);
    if (index != nullptr) scope.milestone(operation, Stage::index_fetch, now(), index->wait);
  }
}

// Any time since the index came was a wait for room on chip.
void SendQueue::on_requested(std::uint32_t first, std::uint32_t end) {
  for (std::uint32_t sequence = first; sequence != end; ++sequence) {
    env().scope.milestone(env().operation(*qp_, sequence), Stage::schedule, now(), kNever);
  }
}

// A hardware ring packs its WQEs and counts lines, so its adapter knows how much to read. PVRDMA's
// has slots, so the model looks ahead. What it sees decides only the time.
std::uint32_t SendQueue::packed_length(std::uint64_t address, std::uint32_t count) const {
  const std::uint32_t stride = qp_->send_ring.stride;
  const bool compact = env().options.compact_wqe;
  if (!compact && stride == whole_lines(sizeof(abi::SendWqeHeader))) return 0;
  std::uint32_t length = 0;
  for (std::uint32_t i = 0; i < count; ++i, address += stride) {
    std::array<std::uint8_t, sizeof(abi::SendWqeHeader)> bytes{};
    if (!env().dma.peek(address, bytes)) return 0;
    const auto header = abi::load<abi::SendWqeHeader>(bytes);
    const bool is_inline =
        (header.send_flags & abi::kSendInline) != 0 && qp_->attr.cap.max_inline_data > 0;
    const std::uint64_t size = compact ? compact_wqe_size(header, is_inline, !qp_->reliable())
                                       : sizeof header + wqe_body_size(header, is_inline);
    length += whole_lines(std::min<std::uint64_t>(size, stride));
  }
  return length;
}

void SendQueue::on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) {
  env().scope.milestone(env().operation(*qp_, sequence), Stage::wqe_fetch, now(), wait);
  const std::string problem = parse_send_wqe(bytes, *qp_, requester_.append());
  // A queue that is being flushed may hold anything: Linux drains UD QPs with a WRITE.
  if (!problem.empty() && !qp_->flushes_sends()) {
    env().scope.diagnose("bad_wqe", fmt::format("{}: {}", name(), problem), now());
  }
}

void SendQueue::on_news() { services_.on_new_work(qp_->handle); }

void SendQueue::on_broken() { services_.errors.fail(qp_->handle, abi::EventType::qp_fatal); }

std::string SendQueue::name() const { return fmt::format("send queue of QP {}", qp_->handle); }

}  // namespace pvrdma
