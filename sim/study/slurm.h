#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sim/study/sweep.h"

namespace pvrdma::sim {

/// Which task of the job array runs a point. Slurm allows 1001 tasks unless told otherwise.
constexpr std::size_t slurm_task_of(std::size_t point) { return point % 1000; }

/// Throws InputError if Slurm's commands are not installed.
void require_slurm();

/// Submits a job array for `points` and waits for it; Ctrl-C cancels it. A task runs this program
/// with `arguments` and its number. The script and the logs go in `folder`.
void run_on_slurm(const Sweep& sweep, const std::vector<std::size_t>& points,
                  std::vector<std::string> arguments, const std::filesystem::path& folder,
                  const std::function<void(std::size_t)>& progress);

}  // namespace pvrdma::sim
