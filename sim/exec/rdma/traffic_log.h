#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/host/verbs_types.h"
#include "sim/measure/tally.h"
#include "sim/measure/window.h"
#include "sim/system/system.h"
#include "sim/workload/scenario.h"

namespace pvrdma::exec {

/// The programs' requests by node, operation and size. Each is followed from its post until its
/// effect can be seen, which needs no signalling and does not depend on when a program looks.
class TrafficLog final : private Observer {
 public:
  struct Sender {
    const sim::Cpu& core;
    abi::Mac peer{};  ///< Of a connected QP.
    bool signals_all = false;
  };

  TrafficLog(sim::System& system, sim::RequestHook hook);
  ~TrafficLog() override { monitor_.unsubscribe(*this); }
  TrafficLog(const TrafficLog&) = delete;
  TrafficLog& operator=(const TrafficLog&) = delete;

  /// Just before they are posted. `first` names the first of them.
  void on_post(const Sender& sender, OperationId first, std::span<const sim::SendRequest> requests);
  void on_completion(std::uint32_t node, const abi::Cqe& cqe);
  /// It was reset, or its handle is given to a new one.
  void forget(std::uint32_t node, std::uint32_t qp);

  /// Only `landed_bytes` is kept: what DMA has written to the node's regions.
  sim::Tally& of_node(std::uint32_t node) { return by_node_.at(node); }
  /// Once, at the end.
  std::vector<sim::Result> results();

  std::function<void()> on_first_post;

 private:
  struct Group {
    Group(const std::string& flow, const sim::RequestHook& hook, sim::Window opened)
        : tally(flow, hook), window(std::move(opened)) {}

    sim::Result labels;
    sim::Tally tally;
    sim::Window window;
    std::set<std::uint32_t> peers;
    std::uint64_t in_flight = 0;
    std::uint64_t others_before = 0;  ///< Requests that were posted before its first.
    /// The window up to a moment at which nothing was in flight, within 1% of the last such.
    std::optional<sim::Window> closed;
    Time closed_after = 0;
    std::uint64_t alone_for = 0;  ///< Its requests until then, unless there were others.
  };
  struct Request {
    enum class State : std::uint8_t { in_flight, landed, gone };

    Group* group = nullptr;
    std::uint64_t id = 0;
    Stage last_stage = Stage::cqe_write;
    bool is_datagram = false;
    State state = State::in_flight;
    std::uint32_t copies = 1;  ///< Of a datagram, that have not been dropped.
    sim::Path path;
  };
  struct Queue {
    std::uint32_t first = 0;
    std::deque<Request> requests;
  };

  Group& group_of(const Sender& sender, sim::Verb verb, std::uint64_t bytes, std::uint32_t peer);
  Request* find(OperationId operation);
  void on_milestone(const Milestone& milestone) override;
  void on_fate(OperationId operation, Fate fate) override;
  void leave_flight(Request& request, Request::State state);
  void close_window(Group& group, Time end) const;
  static void record(const Request& request);
  /// Records those at the front that have ended, but for `open`.
  static void retire(Queue& queue, const Request* open);

  Monitor& monitor_;
  sim::RequestHook hook_;
  std::map<abi::Mac, std::uint32_t> nodes_;
  std::deque<sim::Tally> by_node_;
  /// By node, operation, and the power of two that the size is at most.
  std::map<std::tuple<std::uint32_t, sim::Verb, std::uint64_t>, Group> groups_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Queue> queues_;  ///< By node and QP handle.
  std::uint64_t posted_ = 0;
};

}  // namespace pvrdma::exec
