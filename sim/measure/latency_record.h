#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/measure/histogram.h"
#include "sim/measure/log_buckets.h"
#include "sim/measure/path.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// The latencies of one result and where they went, in memory that does not grow with their number.
class LatencyRecord {
 public:
  LatencyRecord(std::string flow, RequestHook hook);

  /// For paths between many nodes, whose stages then name none.
  void ignore_nodes() { names_nodes_ = false; }
  /// Whether the next path should keep its steps.
  bool wants_steps() const { return hook_ || waterfall_.empty(); }
  /// The latency is the mean of the legs, of which a ping-pong has two.
  void add(std::span<const Path* const> legs);
  void add(const Path& path) { add(std::array{&path}); }
  void report(Result& result) const;

 private:
  /// A stage at a node.
  using Place = std::pair<Stage, std::uint32_t>;
  struct Sum {
    double time = 0;
    double wait = 0;
  };
  struct Sums {
    double count = 0;
    std::vector<Sum> at;  ///< As `places_`, of which a result has few of the many possible.
  };

  std::size_t index_of(const Place& place);
  /// The mean stages of the `count` slowest.
  std::vector<StageTime> stages_of_slowest(double count) const;
  void keep_steps(std::span<const Path* const> legs);

  std::string flow_;
  RequestHook hook_;
  std::size_t legs_ = 1;
  bool names_nodes_ = true;
  Histogram histogram_;  ///< Of the legs' sum, which is a whole number of picoseconds.
  LogBuckets<std::unique_ptr<Sums>, 7> sums_;
  std::vector<Place> places_;
  /// Each place's index plus one: by stage, then by whether its node is the first place's.
  std::array<std::array<std::uint8_t, 2>, kStages> indices_{};
  std::vector<Step> waterfall_;
};

}  // namespace pvrdma::sim
