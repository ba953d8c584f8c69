#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/workload/poller.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// The QPs and CQs at one end of a channel.
class Endpoint {
 public:
  enum class Role : std::uint8_t { requester, responder, both };

  Endpoint(Testbed& testbed, const Channel& channel, std::uint32_t node, Cpu& cpu, Role role);
  ~Endpoint();

  Testbed& testbed() const { return testbed_; }
  std::uint32_t node() const { return node_; }
  Cpu& cpu() const { return cpu_; }
  QueuePair& qp(std::uint32_t index) const { return *qps_[index]; }
  Poller& sends() { return first_; }
  Poller& receives() { return second_ ? *second_ : first_; }

 private:
  Testbed& testbed_;
  std::uint32_t node_;
  Cpu& cpu_;
  Poller first_;
  std::optional<Poller> second_;
  std::vector<std::unique_ptr<QueuePair>> qps_;
};

/// Connects each QP of one end to its twin at the other.
void connect_ends(Endpoint& first, Endpoint& second, const Channel& channel);

}  // namespace pvrdma::sim
