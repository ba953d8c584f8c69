#include "sim/workload/route.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

std::uint64_t request_id(std::uint32_t qp, std::uint32_t count) {
  return std::uint64_t{qp} << 32 | count;
}

std::pair<std::uint32_t, std::uint32_t> split_request_id(std::uint64_t id) {
  return {static_cast<std::uint32_t>(id >> 32), static_cast<std::uint32_t>(id)};
}

}  // namespace

Route::Route(Testbed& testbed, Channel channel, Tally& tally, Endpoint& from, Endpoint& to,
             Branch branch, Listener& listener)
    : testbed_(testbed),
      channel_(std::move(channel)),
      tally_(tally),
      from_(from),
      to_(to),
      branch_(branch),
      listener_(listener),
      payload_(testbed, channel_, tally, [this](const Message& message) { on_landed(message); }),
      queues_(channel_.qps) {
  for (std::uint32_t qp = 0; channel_.is_datagram() && qp < channel_.qps; ++qp) {
    destinations_.push_back(from.qp(qp).route_to(to.qp(qp).address()));
    destinations_.back().av.sl_tclass_flowlabel = std::uint32_t{channel_.shape.traffic_class()}
                                                  << 20;
  }

  const auto settled = [this](std::uint32_t thread) {
    return [this, thread] { listener_.on_settled(thread); };
  };
  for (std::uint32_t thread = 0; thread < from.threads(); ++thread) {
    from.sends(thread).start(
        {[this](const abi::Cqe& cqe) { on_send_entry(cqe); }, settled(thread)});
    from.cpu(thread).settle();
  }
  if (channel_.verb != Verb::send) return;
  for (std::uint32_t thread = 0; thread < to.threads(); ++thread) {
    to.receives(thread).start(
        {[this](const abi::Cqe& cqe) { on_receive_entry(cqe); }, settled(thread)});
  }
  for (std::uint32_t qp = 0; qp < channel_.qps; ++qp) post_receives(qp, channel_.rx_depth);
  for (std::uint32_t thread = 0; thread < to.threads(); ++thread) to.cpu(thread).settle();
}

void Route::add(std::uint32_t qp, std::uint32_t size, Time start, bool signalled, bool measured,
                std::uint32_t place) {
  const std::uint32_t sequence = queues_[qp].posted++;
  SendRequest& request = sends_.emplace_back();
  request.id = request_id(qp, sequence);
  request.flags = signalled ? abi::kSendSignaled : 0;
  if (channel_.inline_size != 0 && size <= channel_.inline_size) request.flags |= abi::kSendInline;
  const Message message{qp, sequence, size, measured, false, place};
  payload_.prepare(message, request);
  ++issued_;
  if (channel_.is_datagram()) {
    request.to = &destinations_[qp];
    testbed_.datagrams().follow(operation_of(qp, sequence), message, *this);
    ++datagrams_on_the_way_;
  } else {
    payload_.expect(message);
  }
  if (signalled && measured) {
    testbed_.tracker().open(operation_of(qp, sequence),
                            {start, from_.node(), size, branch_, tally_.latency.wants_steps()});
  }
}

void Route::ring(std::uint32_t qp) {
  // The wait for progress starts when there is something to wait for.
  if (in_flight_ == 0) testbed_.system().monitor().note_progress(cpu(qp).time());
  in_flight_ += sends_.size();
  if (!from_.qp(qp).post_send(sends_)) {
    testbed_.runner().fail(
        "wrong_data", fmt::format("node {}: the send ring of QP {} is full after its completion",
                                  from_.node(), from_.qp(qp).handle()));
  }
  sends_.clear();
}

void Route::post_receives(std::uint32_t qp, std::uint64_t count) {
  for (std::uint32_t& posted = queues_[qp].receives_posted; receives_.size() < count; ++posted) {
    receives_.push_back({request_id(qp, posted), payload_.receive_buffer(qp, posted)});
  }
  if (!to_.qp(qp).post_recv(receives_)) {
    testbed_.runner().fail(
        "wrong_data", fmt::format("node {}: the receive ring of QP {} is full after its completion",
                                  to_.node(), to_.qp(qp).handle()));
  }
  receives_.clear();
}

void Route::on_send_entry(const abi::Cqe& cqe) {
  const auto [qp, sequence] = split_request_id(cqe.wr_id);
  if (qp >= queues_.size() || cqe.qp != from_.qp(qp).handle() ||
      sequence - queues_[qp].ended >= in_flight(qp)) {
    return report_stray(cqe, "send", from_.node());
  }
  const std::uint32_t first = std::exchange(queues_[qp].ended, sequence + 1);
  in_flight_ -= sequence + 1 - first;
  testbed_.system().monitor().note_progress(cpu(qp).time());

  PathTracker& tracker = testbed_.tracker();
  const OperationId operation = operation_of(qp, sequence);
  if (cqe.status != abi::WcStatus::success) {
    report_error(cqe, "send", from_.node());
    tracker.close(operation);
    if (first != sequence) listener_.on_completed(qp, first, sequence, nullptr);
    listener_.on_failed(qp, sequence);
    return;
  }
  payload_.complete(qp, sequence);
  const Path* path = nullptr;
  if (branch_ == Branch::completion) {
    from_.sends(qp).stamp(operation);
    path = end_path(operation, cpu(qp));
  }
  listener_.on_completed(qp, first, sequence + 1, path);
  if (path != nullptr) tracker.close(operation);
}

void Route::on_receive_entry(const abi::Cqe& cqe) {
  const auto [qp, count] = split_request_id(cqe.wr_id);
  if (qp >= queues_.size() || cqe.qp != to_.qp(qp).handle() || count != queues_[qp].received) {
    return report_stray(cqe, "receive", to_.node());
  }
  ++queues_[qp].received;
  testbed_.system().monitor().note_progress(to_.cpu(qp).time());
  if (cqe.status != abi::WcStatus::success) return report_error(cqe, "receive", to_.node());

  const std::optional<Message> message = payload_.receive(qp, count, cqe);
  post_receives(qp, 1);
  if (!message || message->duplicate || branch_ != Branch::delivery) return;
  to_.receives(qp).stamp(operation_of(qp, message->sequence));
  deliver(*message);
}

void Route::on_gone(const Message& message, bool lost) {
  --datagrams_on_the_way_;
  testbed_.system().monitor().note_progress(now());
  if (lost) {
    testbed_.tracker().close(operation_of(message.qp, message.sequence));
    listener_.on_lost(message);
  }
  if (lost || awaited() == 0) after_drop_.ring_by(now());
}

void Route::on_landed(const Message& message) {
  if (branch_ == Branch::delivery) {
    Cpu& cpu = to_.cpu(message.qp);
    const Time waited = cpu.notice() - now();
    cpu.spend(cpu.costs().poll_memory);
    cpu.milestone(operation_of(message.qp, message.sequence), Stage::poll, cpu.time(), waited);
    deliver(message);
  }
  if (branch_ == Branch::delivery || in_flight_ == 0) listener_.on_settled(0);
}

void Route::deliver(const Message& message) {
  const OperationId operation = operation_of(message.qp, message.sequence);
  listener_.on_delivered(message, end_path(operation, to_.cpu(message.qp)));
  testbed_.tracker().close(operation);
}

const Path* Route::end_path(OperationId operation, const Cpu& cpu) {
  Path* path = testbed_.tracker().find(operation);
  if (path != nullptr) path->end_by(cpu.time());
  return path;
}

Task::Headway Route::headway() const {
  const std::uint64_t arrived = issued_ - std::min(issued_, awaited());
  return {issued_, static_cast<double>(arrived) + payload_.partly_landed()};
}

void Route::report_error(const abi::Cqe& cqe, const char* queue, std::uint32_t node) {
  ++tally_.errors[std::string(abi::name_of(cqe.status))];
  if (std::exchange(failed_, true)) return;
  testbed_.runner().fail(
      kCompletionError,
      fmt::format("{}: {} {} of QP {} on node {} completed with {}", channel_.name, queue,
                  split_request_id(cqe.wr_id).second, cqe.qp, node, abi::name_of(cqe.status)));
}

void Route::report_stray(const abi::Cqe& cqe, const char* queue, std::uint32_t node) const {
  testbed_.runner().fail(
      "wrong_data",
      fmt::format("{}: the {} CQ on node {} has an entry with wr_id {:#x} and QP {}, which is "
                  "repeated, out of order or was never posted",
                  channel_.name, queue, node, cqe.wr_id, cqe.qp));
}

std::string Route::waits_for() const {
  if (in_flight_ != 0) {
    return fmt::format("{}: node {} waits for the completion of {} requests to node {}",
                       channel_.name, from_.node(), in_flight_, to_.node());
  }
  if (awaited() == 0 || failed_) return {};
  return fmt::format("{}: node {} waits for {} messages from node {}", channel_.name, to_.node(),
                     awaited(), from_.node());
}

}  // namespace pvrdma::sim
