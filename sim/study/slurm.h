#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "posix/subprocess.h"
#include "sim/report/table.h"
#include "sim/study/sweep.h"

namespace pvrdma::sim {

/// Which task of the job array runs a point. Slurm allows 1001 tasks unless told otherwise.
constexpr std::size_t slurm_task_of(std::size_t point) { return point % 1000; }

/// Throws InputError if Slurm's commands are not installed.
void require_slurm();

/// The job array that runs some points of a sweep.
class SlurmJob {
 public:
  /// Submits it. A task runs this program with `arguments` and --slurm-task. The script and the
  /// logs go in `folder`.
  SlurmJob(std::vector<std::size_t> points, std::vector<std::string> arguments,
           std::filesystem::path folder);

  /// Returns when every result is there, or none can come any more. Cancels the job once an
  /// Interruption has counted one. `warn` is told why a wait is long.
  void wait(const Sweep& sweep, const ProgressHook& progress, const TextSink& warn);
  /// How the task of a point ended, as far as Slurm says, and where its log is.
  std::string fate_of(std::size_t point);

 private:
  /// One of Slurm's commands, addressed to this job's cluster.
  posix::Captured ask(std::vector<std::string> command) const;
  /// Updates `in_queue_` and `endings_`. Returns squeue's complaint, if it failed.
  std::string query();
  /// Notes the tasks that a listing shows as ended, and returns whether it shows any other.
  bool note_endings(const std::string& listing);
  /// Whether Slurm says that it, or a failure, cut the point's task short.
  bool was_cut_short(std::size_t point) const;
  void cancel() const;

  std::vector<std::size_t> points_;
  std::filesystem::path folder_;
  std::string id_;
  std::string cluster_;  ///< Empty for the local one.
  bool in_queue_ = true;
  int last_queries_ = 10;                       ///< How many more fate_of() may make.
  std::map<std::size_t, std::string> endings_;  ///< By task: its state, then any reason.
};

}  // namespace pvrdma::sim
