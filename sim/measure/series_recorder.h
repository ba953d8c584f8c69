#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "sim/fabric/fabric.h"
#include "sim/measure/result.h"
#include "sim/measure/tally.h"

namespace pvrdma::sim {

/// Samples a scenario from now on. Whenever its lines are full it doubles their step, so its memory
/// is bounded and its cost grows with the logarithm of the run's length.
class SeriesRecorder {
 public:
  struct Source {
    std::string name;
    const Tally* tally = nullptr;
  };

  /// `paced_nodes` are those whose QPs may have a pace.
  SeriesRecorder(const Monitor& monitor, Fabric& fabric, std::vector<Source> sources,
                 const std::vector<std::uint32_t>& paced_nodes);

  Time due() const { return start_ + (samples_ + 1) * step_; }
  /// Once all has happened that was due before due(), and nothing else.
  void sample();
  /// Takes the last sample.
  void finish(Outcome& outcome);

 private:
  struct Line {
    TimeSeries::Kind kind;
    std::string name;
    double (*merge)(double, double);
    std::vector<double> values;
  };
  struct Link {
    DirectedLink link;
    Time busy_before = 0;
    double queue_area = 0;
    std::uint64_t peak = 0;
  };
  struct PacedNode {
    const Account<Counter>& packets;
    const Account<Counter>& mbps;
    Counter packets_before = 0;
    Counter mbps_before = 0;
  };

  /// Adds the value to the next line, which the first sample makes.
  void put(TimeSeries::Kind kind, const std::string& name, double value,
           double (*merge)(double, double));
  void sample_at(Time at);
  void sample_throughput();
  void sample_links(Time at);
  void sample_rates();

  std::vector<Source> sources_;
  std::vector<std::uint64_t> landed_;
  std::vector<Link> links_;
  std::uint64_t pauses_ = 0;
  std::vector<PacedNode> paced_;
  Time start_;
  Time step_ = kMicrosecond;
  std::size_t samples_ = 0;
  std::vector<Line> lines_;
  std::size_t next_line_ = 0;
};

}  // namespace pvrdma::sim
