#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/workload/cores.h"
#include "sim/workload/poller.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// The QPs and CQs at one end of a channel. Its threads take the QPs in turn, and each has its own
/// CQs.
class Endpoint {
 public:
  enum class Role : std::uint8_t { requester, responder, both };

  Endpoint(Testbed& testbed, const Channel& channel, std::uint32_t node, Cores& cores, Role role);
  ~Endpoint();

  Testbed& testbed() const { return testbed_; }
  std::uint32_t node() const { return node_; }
  std::uint32_t qps() const { return static_cast<std::uint32_t>(qps_.size()); }
  QueuePair& qp(std::uint32_t index) const { return *qps_[index]; }
  std::uint32_t threads() const { return static_cast<std::uint32_t>(threads_.size()); }
  std::uint32_t thread_of(std::uint32_t qp) const { return threads() == 1 ? 0 : qp % threads(); }
  // By a QP's index; the first QP of each thread has the thread's.
  Cpu& cpu(std::uint32_t qp) const { return threads_[thread_of(qp)]->cpu; }
  Poller& sends(std::uint32_t qp) const { return threads_[thread_of(qp)]->first; }
  Poller& receives(std::uint32_t qp) const {
    Thread& thread = *threads_[thread_of(qp)];
    return thread.second ? *thread.second : thread.first;
  }

 private:
  struct Thread {
    Thread(Testbed& testbed, std::uint32_t node, Cpu& core, std::uint64_t outstanding, bool events)
        : cpu(core), first(testbed, node, core, outstanding, events) {}
    Cpu& cpu;
    Poller first;
    std::optional<Poller> second;
  };

  Testbed& testbed_;
  std::uint32_t node_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::vector<std::unique_ptr<QueuePair>> qps_;
};

Connection connection_of(const Channel& channel);

/// Connects each QP of one end to its twin at the other.
void connect_ends(Endpoint& first, Endpoint& second, const Channel& channel);
/// Adds the components of the ports between switches that a QP's frames cross to its peer.
void add_trunks(System& system, std::uint32_t src, const QueuePair& from, std::uint32_t dst,
                const QueuePair& to, std::set<std::string>& trunks);
/// Those of all their QPs, either way.
std::set<std::string> trunks_between(const Endpoint& first, const Endpoint& second);

}  // namespace pvrdma::sim
