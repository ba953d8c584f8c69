#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/tools/data_folder.h"
#include "sim/tools/preset_settings.h"
#include "sim/verbs/cluster.h"

namespace pvrdma::verbs {

/// Measures a workload's SENDs, WRITEs, READs and atomics as `run` measures a flow's: from the call
/// of post_send to the poll of the completion. It changes no time.
///
/// The requests of one kind from one Process to one node are a flow, "NAME.SRC.DST.OP". A flow's
/// counters and resources cover the time from its first request until they are asked for.
class Profiler {
 public:
  struct StageTime {
    std::string name;
    double mean_ns = 0;
    double wait_ns = 0;  ///< The part of the mean that was queueing.
  };

  /// `preset` only labels the reports. Throws std::logic_error if the cluster, which must outlive
  /// it, has a profiler or has had a send posted.
  Profiler(Cluster& cluster, const std::string& name, const PresetSettings& preset = {});
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// Leaves out all that has been posted so far, such as a warm-up.
  void restart();

  /// By flow. A flow's stages add up to its mean latency.
  std::map<std::string, std::vector<StageTime>> stages() const;
  // What `run` prints, and writes for --json and --html.
  std::string text() const;
  std::string json() const;
  std::string html(const std::string& data_folder = PVRDMA_DATA_FOLDER) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pvrdma::verbs
