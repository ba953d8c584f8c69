#include "sim/study/slurm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <set>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/shell_line.h"
#include "sim/report/data_files.h"
#include "sim/report/output_file.h"
#include "sim/study/interruption.h"

namespace pvrdma::sim {
namespace {

using namespace std::chrono_literals;
using SlurmClock = std::chrono::steady_clock;

// Looking for result files is cheap; asking the scheduler is not.
constexpr auto kLookInterval = 250ms;
constexpr auto kShortestQueryInterval = 1s;
constexpr auto kLongestQueryInterval = 10s;
/// NFS may show a folder as it was up to 60 s ago.
constexpr auto kGracePeriod = 65s;
/// For when every missing result is of a task that was cut short.
constexpr auto kShortGracePeriod = 3s;

constexpr auto kFinalStates = std::to_array<std::string_view>(
    {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY",
     "PREEMPTED", "REVOKED", "TIMEOUT"});

/// Slurm reads #SBATCH lines only up to the first command, so no user's text can become one.
std::string job_script(const std::vector<std::string>& command,
                       const std::filesystem::path& folder) {
  const auto end = std::ranges::find(command, "--");
  return fmt::format(
      "#!/bin/sh\n#SBATCH --job-name=pvrdma-sweep\n#SBATCH --ntasks=1\n#SBATCH --output=/dev/null\n"
      "set -e\nexec >{}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1\ncd {}\nexec {} "
      "--slurm-task \"$SLURM_ARRAY_TASK_ID\" {}\n",
      posix::shell_line({absolute(folder)}), posix::shell_line({std::filesystem::current_path()}),
      posix::shell_line({command.begin(), end}), posix::shell_line({end, command.end()}));
}

/// The command, without the variables that would make it see only some jobs or another cluster.
std::vector<std::string> without_filters(const std::vector<std::string>& command) {
  std::vector<std::string> words{"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    for (const char* start : {"SQUEUE_", "SCANCEL_", "SACCT_", "SLURM_CLUSTERS="}) {
      if (!variable.starts_with(start)) continue;
      words.insert(words.end(), {"-u", std::string(variable.substr(0, variable.find('=')))});
    }
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

/// The tasks that "12_3" or "12_[3-5,9%2]" names.
std::vector<std::size_t> tasks_named(std::string_view job) {
  std::vector<std::size_t> tasks;
  const std::size_t start = job.find_first_not_of("_[", job.find('_'));
  if (start == std::string_view::npos) return tasks;
  for (const char* at = job.begin() + start;; ++at) {
    std::uint16_t first = 0;
    at = std::from_chars(at, job.end(), first).ptr;
    std::uint16_t last = first;
    if (at != job.end() && *at == '-') at = std::from_chars(at + 1, job.end(), last).ptr;
    for (std::size_t task = first; task <= last; ++task) tasks.push_back(task);
    if (at == job.end() || *at != ',') return tasks;
  }
}

}  // namespace

void require_slurm() {
  for (const char* program : {"sbatch", "squeue", "scancel"}) {
    if (posix::find_program(program)) continue;
    throw InputError(
        "--slurm needs sbatch, squeue and scancel (Debian's slurm-client) on the PATH");
  }
}

SlurmJob::SlurmJob(std::vector<std::size_t> points, std::vector<std::string> arguments,
                   std::filesystem::path folder)
    : points_(std::move(points)), folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  arguments.insert(arguments.begin(), this_program());
  OutputFile script(absolute(folder_) / "job.sh");
  script.write(job_script(arguments, folder_));

  std::set<std::size_t> tasks;
  for (const std::size_t point : points_) tasks.insert(slurm_task_of(point));
  const posix::Captured reply = posix::capture(
      {"sbatch", "--parsable", fmt::format("--array={}", fmt::join(tasks, ",")), script.path()},
      posix::Stderr::apart);
  std::fputs(reply.err.c_str(), stderr);
  if (!reply.succeeded) throw std::runtime_error("sbatch did not accept " + script.path());

  // The answer is "ID" or "ID;CLUSTER". A site's wrapper may print more before it.
  const std::string_view answer = trimmed(reply.out);
  std::istringstream line(std::string(answer.substr(answer.rfind('\n') + 1)));
  std::getline(std::getline(line, id_, ';'), cluster_);
  if (id_.empty() || id_.find_first_not_of("0123456789") != std::string::npos) {
    throw std::runtime_error(fmt::format("sbatch answered '{}', which names no job", answer));
  }
  fmt::print(stderr, "Submitted Slurm job {}{}\n", id_,
             cluster_.empty() ? "" : " on cluster " + printable(cluster_));
}

void SlurmJob::wait(const Sweep& sweep, const ProgressHook& progress, const TextSink& warn) {
  const auto submitted = SlurmClock::now();
  auto queried = submitted;
  std::string last_complaint;
  for (std::vector<std::size_t> missing = points_; !missing.empty();) {
    if (Interruption::count() != 0) return cancel();
    std::this_thread::sleep_for(kLookInterval);
    const auto now = SlurmClock::now();
    if (in_queue_ &&
        now - queried >= std::clamp<SlurmClock::duration>(
                             queried - submitted, kShortestQueryInterval, kLongestQueryInterval)) {
      const std::string complaint = query();
      queried = SlurmClock::now();
      if (!complaint.empty() && std::exchange(last_complaint, complaint) != complaint) {
        warn("warning: still waiting, though squeue failed: " + complaint);
      }
    }
    missing = sweep.without_result(std::move(missing));
    const bool explained =
        std::ranges::all_of(missing, [this](std::size_t point) { return was_cut_short(point); });
    if (!in_queue_ && now - queried >= (explained ? kShortGracePeriod : kGracePeriod)) return;

    const std::size_t done = points_.size() - missing.size();
    progress(static_cast<double>(done) / static_cast<double>(points_.size()),
             fmt::format("{} of {} done{}", done, points_.size(),
                         in_queue_ ? "" : "; the job has ended, and results may show late"));
  }
}

std::string SlurmJob::fate_of(std::size_t point) {
  const std::size_t task = slurm_task_of(point);
  // A task's last result comes just before its end.
  for (; in_queue_ && !endings_.contains(task) && last_queries_ > 0; --last_queries_) {
    std::this_thread::sleep_for(kShortestQueryInterval);
    query();
  }
  return fmt::format("Slurm task {}_{} {}; see {}", id_, task,
                     endings_.contains(task) ? "ended as " + endings_.at(task) : "gave no reason",
                     (folder_ / fmt::format("{}.log", task)).string());
}

posix::Captured SlurmJob::ask(std::vector<std::string> command) const {
  if (!cluster_.empty()) command.insert(command.begin() + 1, "--clusters=" + cluster_);
  return posix::capture(without_filters(command), posix::Stderr::apart);
}

std::string SlurmJob::query() {
  // Ended tasks too, since Slurm forgets them after some minutes.
  const posix::Captured queue = ask({"squeue", "--noheader", "--all", "--array", "--states=all",
                                     "--format=%i|%T|%r", "--jobs", id_});
  const bool forgotten = (queue.err + queue.out).find("Invalid job id") != std::string::npos;
  if (!queue.succeeded && !forgotten) return std::string(trimmed(queue.err));
  in_queue_ = !forgotten && note_endings(queue.out);
  if (in_queue_) return {};
  // Where there is accounting, it remembers what squeue has forgotten.
  const posix::Captured accounts = ask({"sacct", "--noheader", "--parsable2", "--allocations",
                                        "--format=JobID,State", "--jobs", id_});
  if (accounts.succeeded) note_endings(accounts.out);
  return {};
}

bool SlurmJob::note_endings(const std::string& listing) {
  bool any_other = false;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (trimmed(line).empty() || line.starts_with("CLUSTER:")) continue;
    std::istringstream cells(line);
    std::string job;
    std::string state;
    std::string reason;
    for (std::string* cell : {&job, &state, &reason}) std::getline(cells, *cell, '|');
    // sacct adds to a state, as in "CANCELLED by 0".
    if (std::ranges::count(kFinalStates, state.substr(0, state.find(' '))) == 0) {
      any_other = true;
      continue;
    }
    if (!reason.empty() && reason != "None") state += " (" + reason + ")";
    for (const std::size_t task : tasks_named(job)) endings_.try_emplace(task, state);
  }
  return any_other;
}

bool SlurmJob::was_cut_short(std::size_t point) const {
  const auto ending = endings_.find(slurm_task_of(point));
  return ending != endings_.end() && !ending->second.starts_with("COMPLETED");
}

void SlurmJob::cancel() const {
  if (!in_queue_) return;
  const posix::Captured reply = ask({"scancel", id_});
  if (reply.succeeded) return;
  throw std::runtime_error(
      fmt::format("interrupted, but could not cancel Slurm job {}: {}", id_, trimmed(reply.err)));
}

}  // namespace pvrdma::sim
