#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "model/core/time.h"
#include "sim/study/progress_hook.h"

namespace pvrdma::sim {

struct ChildLimits {
  std::size_t parallel = 0;  ///< Children at once; zero for one on each processor.
  std::optional<Time> cpu_time;
  std::optional<std::uint64_t> memory;  ///< Resident bytes.
};

struct ChildResult {
  enum class Status : std::uint8_t { done, bad_input, error, crash, time_limit, memory_limit };
  Status status = Status::done;
  std::string text;  ///< What the work returned, or else what went wrong.
};

/// Those that this process may use.
std::size_t processors();

/// Runs work(0) to work(count - 1), each in a forked child, and calls `done` in this process as
/// each ends. After Ctrl-C it starts no more and waits for the rest, which a second Ctrl-C kills.
void run_in_children(std::size_t count, const ChildLimits& limits,
                     const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildResult&)>& done,
                     const ProgressHook& progress = {});

/// For `work`: tells the parent's `progress` how far it has come.
void report_progress_to_parent(double fraction);

}  // namespace pvrdma::sim
