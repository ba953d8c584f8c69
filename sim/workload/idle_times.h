#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/fabric/topology.h"
#include "sim/system/system.h"
#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// What slowdowns are measured against: the time of one request alone on the same system, with no
/// congestion control, rate limit or fault. Channels that are alike share a curve.
class IdleTimes {
 public:
  IdleTimes(SystemConfig system, const SystemParams& params);

  /// Gives the channel a curve, which measure() fills.
  void assign(Channel& channel);
  /// Simulates in a fork, so this process must not have elaborated yet. False if that failed.
  bool measure();

 private:
  struct Probe {
    Channel channel;
    IdleCurve curve;
  };

  std::string kind_of(const Channel& channel);
  /// Returns the times of each point of each probe in turn.
  std::vector<Time> simulate() const;

  SystemConfig system_;
  const SystemParams& params_;
  Topology topology_;
  std::optional<ShortestPaths> paths_;
  std::map<std::string, Probe> probes_;
};

}  // namespace pvrdma::sim
