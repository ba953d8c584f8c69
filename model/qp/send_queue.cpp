#include "model/qp/send_queue.h"

#include <fmt/core.h>

#include "model/qp/datapath.h"

namespace pvrdma {

void SendQueue::reset(const HostRing* ring) {
  attach(ring);
  pushed_.clear();
}

void SendQueue::note_pushed(std::uint32_t producer, std::span<const std::uint8_t> wqe) {
  if (pushed_.size() >= path().params.wqe_prefetch) return;
  Pushed& pushed = pushed_.recycle_back();
  pushed.producer = producer;
  pushed.wqe.assign(wqe.begin(), wqe.end());
}

void SendQueue::on_send_doorbell(DoorbellTimes times) {
  for (; !pushed_.empty(); pushed_.drop_front()) {
    const std::uint32_t sequence = requested();
    if (!claim_pushed(pushed_.front().producer)) continue;
    ++path().counters.pushed_wqes;
    on_posted(sequence, sequence + 1, times, nullptr);
    on_wqe(sequence, pushed_.front().wqe, 0);
  }
  on_doorbell(times);
}

std::uint32_t SendQueue::room() const {
  if (connection_.qp->state() < abi::QpState::rts) return 0;
  return prefetch_room(requested() - connection_.requester.fresh_sequence());
}

void SendQueue::on_posted(std::uint32_t first, std::uint32_t end, DoorbellTimes times,
                          const DmaResult* index) {
  const Scope& scope = path().scope;
  for (std::uint32_t sequence = first; sequence != end; ++sequence) {
    const OperationId operation = path().operation(connection_, sequence);
    scope.milestone(operation, Stage::doorbell, times.rung);
    if (times.context > times.rung) scope.milestone(operation, Stage::context_fetch, times.context);
    if (index != nullptr) scope.milestone(operation, Stage::index_fetch, now(), index->wait);
  }
}

// Any time since the index came was a wait for room on chip.
void SendQueue::on_requested(std::uint32_t first, std::uint32_t end) {
  for (std::uint32_t sequence = first; sequence != end; ++sequence) {
    path().scope.milestone(path().operation(connection_, sequence), Stage::schedule, now(), kNever);
  }
}

void SendQueue::on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) {
  path().scope.milestone(path().operation(connection_, sequence), Stage::wqe_fetch, now(), wait);
  const std::string problem =
      parse_send_wqe(bytes, *connection_.qp, connection_.requester.append());
  // A queue that is being flushed may hold anything: Linux drains UD QPs with a WRITE.
  if (!problem.empty() && !connection_.flushes_sends()) {
    path().scope.diagnose("bad_wqe", fmt::format("{}: {}", name(), problem), now());
  }
}

void SendQueue::on_news() { path().sends.on_new_work(connection_); }

void SendQueue::on_broken() { path().states.fail(connection_, abi::EventType::qp_fatal); }

std::string SendQueue::name() const {
  return fmt::format("send queue of QP {}", connection_.qp->handle);
}

}  // namespace pvrdma
