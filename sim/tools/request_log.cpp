#include "sim/tools/request_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "sim/workload/request_kind.h"
#include "sim/workload/runner.h"

namespace pvrdma::sim {

RequestLog::RequestLog(System& system, std::string name)
    : monitor_(system.monitor()), name_(std::move(name)), tracker_(system.monitor()) {
  for (std::uint32_t node = 0; node < system.nodes(); ++node) nodes_[Fabric::mac_of(node)] = node;
}

RequestLog::Traffic* RequestLog::traffic_of(const Sender& sender, const SendRequest& request) {
  const std::optional<Verb> verb = verb_of(request.opcode);
  if (!verb) return nullptr;
  const auto found = nodes_.find(request.to != nullptr ? request.to->av.dmac : sender.peer);
  const auto peer = found != nodes_.end() ? std::optional(found->second) : std::nullopt;
  Traffic*& traffic = traffic_by_key_[{sender.core.get(), peer, *verb}];
  if (traffic != nullptr) return traffic;

  const std::uint32_t src = sender.core->scope().node();
  const std::uint32_t dst = peer.value_or(src);
  const std::string& op = verb_names()[static_cast<std::size_t>(*verb)];
  std::string flow =
      fmt::format("{}.{}.{}.{}", name_, src, peer ? std::to_string(dst) : "none", op);
  if (const unsigned uses = ++name_uses_[flow]; uses > 1) flow += fmt::format(".{}", uses);
  traffic = &traffic_.emplace_back(
      Traffic{{.test = op, .flow = flow, .src = src, .dst = dst, .workload = {{"op", op}}},
              sender.core,
              Tally(flow, {}),
              Window(monitor_, {src, dst}, {sender.core.get()})});
  traffic->window.open();
  return traffic;
}

void RequestLog::on_post(const Sender& sender, OperationId first,
                         std::span<const SendRequest> requests) {
  const Time start = sender.core->time();
  std::deque<Posted>& queue = in_flight_[{first.node, first.qp}];
  for (OperationId operation = first; const SendRequest& request : requests) {
    const bool signalled = sender.signals_all || (request.flags & abi::kSendSignaled) != 0;
    const Posted& posted = queue.emplace_back(
        Posted{operation, request.id, length_of(request), signalled, traffic_of(sender, request)});
    ++operation.sequence;
    if (posted.traffic == nullptr) continue;
    Tally& tally = posted.traffic->tally;
    tally.issue(start, posted.bytes);
    if (!signalled) continue;
    tracker_.open(posted.operation, {start, first.node, static_cast<std::uint32_t>(posted.bytes),
                                     Branch::completion, tally.latency.wants_steps()});
  }
}

void RequestLog::on_polled(const Cpu& core, const abi::Cqe& cqe, Time notified) {
  if (cqe.opcode >= abi::WcOpcode::recv) return;
  // An entry ends its request and the unsignalled ones before it. A failure is always signalled.
  const bool failed = cqe.status != abi::WcStatus::success;
  std::deque<Posted>& queue = in_flight_[{core.scope().node(), cqe.qp}];
  for (bool is_last = false; !is_last && !queue.empty(); queue.pop_front()) {
    const Posted& request = queue.front();
    is_last = request.signalled || (failed && request.id == cqe.wr_id);
    if (request.traffic == nullptr) continue;
    if (is_last && failed) {
      record_error(request, cqe.status, core.time());
    } else {
      request.traffic->tally.complete(1, request.bytes, core.time());
      if (is_last) record_latency(request, core, notified);
    }
    tracker_.close(request.operation);
  }
}

void RequestLog::record_error(const Posted& request, abi::WcStatus status, Time at) {
  Tally& tally = request.traffic->tally;
  ++tally.failed;
  ++tally.errors[std::string(abi::name_of(status))];
  tally.extend_to(at);
  if (first_error_) return;
  first_error_ = {
      kCompletionError,
      fmt::format("{}: send {} of QP {} on node {} completed with {}", request.traffic->labels.flow,
                  request.id, request.operation.qp, request.operation.node, abi::name_of(status)),
      now()};
}

void RequestLog::record_latency(const Posted& request, const Cpu& core, Time notified) {
  Path& path = *tracker_.find(request.operation);
  const std::uint32_t node = request.operation.node;
  path.reach({request.operation, Stage::interrupt, notified, 0, node});
  path.reach({request.operation, Stage::poll, core.time() - core.costs().poll, kNever, node});
  path.reach({request.operation, Stage::poll, core.time(), 0, node});
  path.end_by(core.time());
  request.traffic->tally.latency.add(path);
}

void RequestLog::on_destroyed(std::uint32_t node, std::uint32_t qp) {
  in_flight_.erase({node, qp});
  tracker_.forget(node, qp);
}

void RequestLog::restart() {
  for (auto& [qp, queue] : in_flight_) {
    for (Posted& request : queue) {
      request.traffic = nullptr;
      tracker_.close(request.operation);
    }
  }
  traffic_by_key_.clear();
  name_uses_.clear();
  traffic_.clear();
  first_error_.reset();
}

std::vector<Result> RequestLog::results() const {
  std::map<std::uint32_t, std::size_t> flows_at;
  for (const Traffic& traffic : traffic_) {
    for (const std::uint32_t node : std::set{traffic.labels.src, traffic.labels.dst})
      ++flows_at[node];
  }
  std::vector<Result> results;
  for (const Traffic& traffic : traffic_) {
    const Tally& tally = traffic.tally;
    Result& result = results.emplace_back(traffic.labels);
    tally.report(result, 0, true);
    Window window = traffic.window;
    window.close();
    window.report(result, std::max(now(), traffic.core->time()) - tally.start);
    // A host's PCIe traffic cannot be told apart by flow.
    if (flows_at[result.src] == 1 && flows_at[result.dst] == 1)
      window.report_pcie(result, tally.issued);
  }
  return results;
}

}  // namespace pvrdma::sim
