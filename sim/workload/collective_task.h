#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/core/fifo.h"
#include "sim/workload/collective_data.h"
#include "sim/workload/poller.h"
#include "sim/workload/task.h"

namespace pvrdma::sim {

/// Runs a collective as WRITEs with immediate data, with a core and a CQ for each rank. All ranks
/// start an operation together, and it ends when the last has polled its last message. Its path is
/// the chain of messages that led there.
class CollectiveTask : public Task {
 public:
  CollectiveTask(Testbed& testbed, const CollectivePlan& plan, Tally& tally);

  void begin(const Round& round, std::function<void()> finished) override;
  std::string waits_for() const override;
  Headway headway() const override;
  std::set<std::string> trunks() const override;
  std::vector<const Cpu*> cores() const;

 private:
  using Chain = std::shared_ptr<const Path>;
  struct Sent {
    const CollectivePlan::Move* move = nullptr;
    Chain before;
  };
  /// One end of a connection.
  struct Link {
    std::uint32_t rank = 0;
    std::uint32_t depth = 0;
    std::unique_ptr<QueuePair> qp;
    std::uint32_t posted = 0;
    std::uint32_t completed = 0;
    Fifo<Sent> undelivered;
  };
  struct Rank {
    explicit Rank(Machine& machine) : cpu(machine) {}

    Cpu cpu;
    std::optional<Poller> poller;
    std::unordered_map<std::uint32_t, std::uint32_t> links;  ///< By the peer's rank.
    // Of the operation under way.
    std::size_t moves = 0;
    std::uint32_t completions = 0;
    std::uint32_t receives = 0;
    std::uint64_t received_bytes = 0;
    Chain chain;
  };

  void connect_ranks();
  void post_receive(std::uint32_t link);
  void start_operation();
  void post_what_is_ready(std::uint32_t index);
  void on_entry(std::uint32_t index, const abi::Cqe& cqe);
  void on_receive(Rank& rank, Link& sender, const abi::Cqe& cqe);
  void end_operation();
  void fail(const char* kind, const std::string& what);
  std::uint32_t node_of(const Link& link) const { return plan_.collective.ranks[link.rank]; }
  bool is_measured() const { return begun_ > round_.warmup; }

  Testbed& testbed_;
  const CollectivePlan& plan_;
  Tally& tally_;
  CollectiveData data_;
  std::deque<Rank> ranks_;
  std::vector<Link> links_;  ///< The ends of a connection are neighbours: N and N xor 1.
  std::optional<LatencyRecord> timeline_;  ///< Of single messages, if anything listens.
  std::uint64_t messages_ = 0;             ///< Of one operation.

  Round round_;
  std::function<void()> finished_;
  std::uint64_t begun_ = 0;  ///< In this round.
  std::uint64_t ended_ = 0;  ///< In all rounds.
  std::uint64_t entries_left_ = 0;
  Chain longest_;
  Alarm alarm_{[this] { start_operation(); }};
};

}  // namespace pvrdma::sim
