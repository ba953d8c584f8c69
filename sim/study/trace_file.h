#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/study/progress_hook.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Checks each trace once, however many points of a sweep replay it.
class TraceCache {
 public:
  explicit TraceCache(ProgressHook progress = {}) : progress_(std::move(progress)) {}

  /// The source, destination, operation, sizes and count of each flow. Throws InputError.
  const std::vector<Flow>& flows_of(const std::string& path, std::uint32_t nodes);
  /// For a cache that outlives its hook.
  void stop_reporting() { progress_ = {}; }

 private:
  ProgressHook progress_;
  std::map<std::pair<std::string, std::uint32_t>, std::vector<Flow>> checked_;
};

/// Checks a CSV file of time, src, dst, op and size from end to end, and returns a trace that reads
/// it again as the simulation goes. Its flows are copies of `pattern`. Throws InputError.
Trace read_trace(const std::string& path, const Flow& pattern, std::uint32_t nodes,
                 TraceCache* cache = nullptr);

}  // namespace pvrdma::sim
