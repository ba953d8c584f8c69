#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "sim/measure/path_tracker.h"
#include "sim/system/system.h"
#include "sim/workload/channel.h"
#include "sim/workload/datagram_tracker.h"
#include "sim/workload/runner.h"

namespace pvrdma::sim {

/// What the tasks of one simulation share.
class Testbed {
 public:
  Testbed(System& system, Runner& runner, std::uint64_t seed, std::span<const Channel> channels);

  System& system() const { return system_; }
  Runner& runner() const { return runner_; }
  PathTracker& tracker() { return tracker_; }
  DatagramTracker& datagrams() { return datagrams_; }
  std::uint64_t seed() const { return seed_; }
  /// That of the one process on a node, opened on first use.
  ProtectionDomain& domain(std::uint32_t node);

  /// Far longer than a wake-up can be on its way.
  Time wakeup_timeout() const { return wakeup_timeout_; }
  /// Long enough for the last writes and doorbells of a round to land.
  Time settling() const { return settling_; }
  void settle() const;
  /// Between the steps of a long set-up. Throws std::runtime_error if the run is interrupted.
  void continue_setup() const;

 private:
  struct Process {
    explicit Process(Driver& driver) : context(driver) {}
    Context context;
    ProtectionDomain domain{context};
  };

  std::string describe_devices() const;

  System& system_;
  Runner& runner_;
  std::uint64_t seed_;
  PathTracker tracker_;
  DatagramTracker datagrams_;
  std::map<std::uint32_t, Process> processes_;
  Time wakeup_timeout_ = 0;
  Time settling_ = 0;
};

}  // namespace pvrdma::sim
