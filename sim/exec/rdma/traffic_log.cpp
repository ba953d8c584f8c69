#include "sim/exec/rdma/traffic_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/workload/request_kind.h"

namespace pvrdma::exec {
namespace {

bool fetches(sim::Verb verb) { return verb != sim::Verb::send && verb != sim::Verb::write; }

Stage last_stage_of(const sim::SendRequest& request, sim::Verb verb, bool signalled) {
  const bool has_data = sim::length_of(request) != 0;
  if (fetches(verb) && !signalled) return has_data ? Stage::payload_write : Stage::ack;
  if (request.opcode != abi::WrOpcode::rdma_write) return Stage::cqe_write;
  return has_data ? Stage::payload_write : Stage::receive;
}

}  // namespace

TrafficLog::TrafficLog(sim::System& system, sim::RequestHook hook)
    : monitor_(system.monitor()), hook_(std::move(hook)) {
  for (std::uint32_t node = 0; node < system.nodes(); ++node) {
    nodes_[system.host(node).driver().mac()] = node;
    by_node_.emplace_back("", sim::RequestHook{});
  }
  monitor_.subscribe(*this, Monitor::kMilestones | Monitor::kFates);
}

TrafficLog::Group& TrafficLog::group_of(const Sender& sender, sim::Verb verb, std::uint64_t bytes,
                                        std::uint32_t peer) {
  const std::uint32_t node = sender.core.scope().node();
  const std::tuple key(node, verb, bytes == 0 ? 0 : std::bit_ceil(bytes));
  if (const auto found = groups_.find(key); found != groups_.end()) return found->second;

  const std::string& op = sim::verb_names()[static_cast<std::size_t>(verb)];
  const std::string flow = fmt::format("node{}.{}", node, op);
  const bool has_one_peer = by_node_.size() <= 2;
  const sim::Window window(monitor_, {node, has_one_peer ? peer : node}, {&sender.core});
  Group& group = groups_.try_emplace(key, flow, hook_, window).first->second;
  group.labels = {.test = op, .flow = flow, .src = node, .dst = peer};
  group.labels.workload = {{"op", op}, {"bytes_up_to", std::get<2>(key)}};
  group.others_before = posted_;
  group.window.open();
  if (!has_one_peer) group.tally.latency.ignore_nodes();
  return group;
}

void TrafficLog::on_post(const Sender& sender, OperationId first,
                         std::span<const sim::SendRequest> requests) {
  if (posted_ == 0 && on_first_post) std::exchange(on_first_post, {})();
  Queue& queue = queues_[{first.node, first.qp}];
  if (queue.requests.empty()) queue.first = first.sequence;
  const Time start = sender.core.time();
  for (const sim::SendRequest& posted : requests) {
    const std::optional<sim::Verb> verb = sim::verb_of(posted.opcode);
    Request& request = queue.requests.emplace_back(Request{.state = Request::State::gone});
    if (!verb) continue;
    const std::uint64_t bytes = sim::length_of(posted);
    const auto found = nodes_.find(posted.to != nullptr ? posted.to->av.dmac : sender.peer);
    const std::uint32_t peer = found != nodes_.end() ? found->second : first.node;
    Group& group = group_of(sender, *verb, bytes, peer);
    const bool signalled = sender.signals_all || (posted.flags & abi::kSendSignaled) != 0;
    request = {&group, posted.id, last_stage_of(posted, *verb, signalled), posted.to != nullptr};
    request.path.begin({start, first.node, static_cast<std::uint32_t>(bytes),
                        fetches(*verb) ? Branch::completion : Branch::delivery,
                        group.tally.latency.wants_steps()});
    group.peers.insert(peer);
    group.tally.issue(start, bytes);
    ++group.in_flight;
    ++posted_;
  }
}

TrafficLog::Request* TrafficLog::find(OperationId operation) {
  const auto found = queues_.find({operation.node, operation.qp});
  if (found == queues_.end()) return nullptr;
  const std::uint32_t index = operation.sequence - found->second.first;
  return index < found->second.requests.size() ? &found->second.requests[index] : nullptr;
}

void TrafficLog::on_milestone(const Milestone& milestone) {
  Request* const request = find(milestone.operation);
  if (request == nullptr || request->state == Request::State::gone) return;
  const sim::Path::Origin& origin = request->path.origin();
  const Branch branch = milestone.operation.branch;
  if (branch != Branch::trunk && branch != origin.branch) return;
  const bool is_last = milestone.stage == request->last_stage &&
                       (origin.branch == Branch::delivery || milestone.node == origin.node);
  // The last stage may come in several writes. Whatever else follows is a needless second copy.
  if (request->state == Request::State::landed && !(is_last && milestone.at == now())) return;
  request->path.reach(milestone);
  if (!is_last) return;
  request->path.end_by(milestone.at);
  if (request->state == Request::State::landed) return;
  leave_flight(*request, Request::State::landed);
  retire(queues_.at({milestone.operation.node, milestone.operation.qp}), request);
}

void TrafficLog::on_fate(OperationId operation, Fate fate) {
  Request* const request = find(operation);
  if (request == nullptr || !request->is_datagram || request->state != Request::State::in_flight)
    return;
  if (fate != Fate::dropped) {
    request->copies += fate == Fate::duplicated ? 1 : 0;
  } else if (--request->copies == 0) {
    request->group->tally.lose(now());
    leave_flight(*request, Request::State::gone);
    retire(queues_.at({operation.node, operation.qp}), nullptr);
  }
}

void TrafficLog::on_completion(std::uint32_t node, const abi::Cqe& cqe) {
  if (cqe.status == abi::WcStatus::success || cqe.opcode >= abi::WcOpcode::recv) return;
  const auto queue = queues_.find({node, cqe.qp});
  if (queue == queues_.end()) return;
  const auto failed = std::ranges::find_if(queue->second.requests, [&cqe](const Request& request) {
    return request.state == Request::State::in_flight && request.id == cqe.wr_id;
  });
  if (failed == queue->second.requests.end()) return;
  sim::Tally& tally = failed->group->tally;
  ++tally.failed;
  ++tally.errors[std::string(abi::name_of(cqe.status))];
  tally.extend_to(now());
  leave_flight(*failed, Request::State::gone);
  retire(queue->second, nullptr);
}

void TrafficLog::leave_flight(Request& request, Request::State state) {
  request.state = state;
  Group& group = *request.group;
  // Reading every counter is slow, and a ping-pong is idle after each request.
  if (--group.in_flight == 0 && now() > group.tally.start + group.closed_after * 101 / 100)
    close_window(group, now());
}

void TrafficLog::close_window(Group& group, Time end) const {
  group.closed.emplace(group.window).close();
  group.closed_after = end - std::min(end, group.tally.start);
  const std::uint64_t own = group.tally.issued;
  group.alone_for = posted_ - group.others_before == own && by_node_.size() <= 2 ? own : 0;
}

void TrafficLog::record(const Request& request) {
  if (request.state != Request::State::landed) return;
  request.group->tally.complete(1, request.path.origin().bytes, request.path.end());
  request.group->tally.latency.add(request.path);
}

void TrafficLog::retire(Queue& queue, const Request* open) {
  for (; !queue.requests.empty(); queue.requests.pop_front(), ++queue.first) {
    const Request& oldest = queue.requests.front();
    if (&oldest == open || oldest.state == Request::State::in_flight) return;
    record(oldest);
  }
}

void TrafficLog::forget(std::uint32_t node, std::uint32_t qp) {
  const auto queue = queues_.extract({node, qp});
  if (!queue) return;
  for (Request& request : queue.mapped().requests) {
    if (request.state == Request::State::in_flight) leave_flight(request, Request::State::gone);
    record(request);
  }
}

std::vector<sim::Result> TrafficLog::results() {
  while (!queues_.empty()) forget(queues_.begin()->first.first, queues_.begin()->first.second);
  std::vector<sim::Result> results;
  for (auto& [key, group] : groups_) {
    sim::Result& result = results.emplace_back(group.labels);
    result.workload.emplace_back("peers", group.peers.size());
    group.tally.report(result, 0, true);
    if (!group.closed) close_window(group, now());
    group.closed->report(result, group.closed_after);
    // A host's PCIe traffic cannot be told apart by request.
    group.closed->report_pcie(result, group.alone_for);
  }
  return results;
}

}  // namespace pvrdma::exec
