#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/measure/tally.h"
#include "sim/workload/endpoint.h"
#include "sim/workload/payload_checker.h"

namespace pvrdma::sim {

/// One direction of a channel at work: it posts requests, keeps receives posted, checks the
/// completions at both ends, and tells a task what became of each message.
class Route : private DatagramTracker::Sender {
 public:
  /// A path is given if the request was signalled and measured, and the route follows that branch.
  /// It is good only during the call.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// The requester has learnt that the requests from `first` up to `end` succeeded.
    virtual void on_completed(std::uint32_t /*qp*/, std::uint32_t /*first*/, std::uint32_t /*end*/,
                              const Path* /*path*/) {}
    virtual void on_failed(std::uint32_t qp, std::uint32_t sequence) = 0;
    /// The responder has seen it. A WRITE is seen only if the route follows delivery.
    virtual void on_delivered(const Message& message, const Path* path) = 0;
    /// Called from inside the model, so it must not post; on_settled() follows.
    virtual void on_lost(const Message& message) = 0;
    /// All that happened at this instant has been told. It concerns this thread.
    virtual void on_settled(std::uint32_t thread) = 0;
  };

  Route(Testbed& testbed, Channel channel, Tally& tally, Endpoint& from, Endpoint& to,
        Branch branch, Listener& listener);

  /// Adds a request to the list that ring() posts. All in a list are for one QP.
  void add(std::uint32_t qp, std::uint32_t size, Time start, bool signalled, bool measured,
           std::uint32_t place = 0);
  void ring(std::uint32_t qp);

  const Channel& channel() const { return channel_; }
  Cpu& cpu(std::uint32_t qp = 0) const { return from_.cpu(qp); }
  OperationId operation_of(std::uint32_t qp, std::uint32_t sequence) const {
    return {from_.node(), from_.qp(qp).handle(), sequence, branch_};
  }
  std::uint32_t posted(std::uint32_t qp) const { return queues_[qp].posted; }
  std::uint32_t in_flight(std::uint32_t qp) const { return posted(qp) - queues_[qp].ended; }
  std::uint64_t in_flight() const { return in_flight_; }
  /// Messages that have neither reached the other end nor been dropped.
  std::uint64_t awaited() const { return payload_.awaited() + datagrams_on_the_way_; }
  Task::Headway headway() const;
  bool has_failed() const { return failed_; }
  bool is_quiet() const { return in_flight_ == 0 && (failed_ || awaited() == 0); }
  /// Empty unless something must still happen.
  std::string waits_for() const;

 private:
  struct Queue {
    std::uint32_t posted = 0;
    std::uint32_t ended = 0;
    std::uint32_t receives_posted = 0;
    std::uint32_t received = 0;
  };

  void post_receives(std::uint32_t qp, std::uint64_t count);
  void on_send_entry(const abi::Cqe& cqe);
  void on_receive_entry(const abi::Cqe& cqe);
  void on_received(const Message& message) override { payload_.expect(message); }
  void on_gone(const Message& message, bool lost) override;
  void on_landed(const Message& message);
  void deliver(const Message& message);
  /// Null unless the operation is followed. `cpu` has just seen it end.
  const Path* end_path(OperationId operation, const Cpu& cpu);
  void report_error(const abi::Cqe& cqe, const char* queue, std::uint32_t node);
  void report_stray(const abi::Cqe& cqe, const char* queue, std::uint32_t node) const;

  Testbed& testbed_;
  Channel channel_;
  Tally& tally_;
  Endpoint& from_;
  Endpoint& to_;
  Branch branch_;
  Listener& listener_;
  PayloadChecker payload_;
  std::vector<abi::UdOperands> destinations_;  ///< Of each QP, for datagrams.
  std::vector<Queue> queues_;
  std::vector<SendRequest> sends_;
  std::vector<ReceiveRequest> receives_;
  std::uint64_t issued_ = 0;
  std::uint64_t in_flight_ = 0;
  std::uint64_t datagrams_on_the_way_ = 0;
  bool failed_ = false;
  Alarm after_drop_{[this] { listener_.on_settled(0); }};
};

}  // namespace pvrdma::sim
