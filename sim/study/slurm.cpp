#include "sim/study/slurm.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>
#include <stdexcept>
#include <thread>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/data_files.h"
#include "sim/report/output_file.h"
#include "sim/study/interruption.h"
#include "sim/study/shell_line.h"

namespace pvrdma::sim {
namespace {

// Looking for result files is cheap; asking the scheduler is not.
constexpr std::chrono::milliseconds kLookInterval(250);
constexpr int kLooksPerQuery = 40;

struct Reply {
  bool ok;
  std::string text;
};

Reply ask_shell(const std::string& line) {
  std::FILE* pipe = popen(line.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + line);
  std::string text;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) text += static_cast<char>(letter);
  return {pclose(pipe) == 0, std::string(trimmed(text))};
}

/// Slurm reads #SBATCH lines only up to the first command, so no user's text can become one.
std::string job_script(const std::vector<std::string>& command,
                       const std::filesystem::path& folder) {
  return fmt::format(
      "#!/bin/sh\n#SBATCH --job-name=pvrdma-sweep\n#SBATCH --ntasks=1\n#SBATCH --output=/dev/null\n"
      "set -e\nexec >{}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1\ncd {}\nexec {} "
      "\"$SLURM_ARRAY_TASK_ID\"\n",
      shell_line({absolute(folder)}), shell_line({std::filesystem::current_path()}),
      shell_line(command));
}

/// Returns the job's number.
std::string submit_array(const std::vector<std::size_t>& points, const std::string& script) {
  std::set<std::size_t> tasks;
  for (const std::size_t point : points) tasks.insert(slurm_task_of(point));
  const Reply reply = ask_shell(shell_line(
      {"sbatch", "--parsable", fmt::format("--array={}", fmt::join(tasks, ",")), script}));
  if (!reply.ok) throw std::runtime_error("sbatch did not accept " + script);
  return reply.text.substr(0, reply.text.find(';'));
}

bool has_left_queue(const std::string& job) {
  const Reply reply = ask_shell(shell_line({"squeue", "--noheader", "--jobs", job}) + " 2>&1");
  return reply.ok ? reply.text.empty() : reply.text.find("Invalid job id") != std::string::npos;
}

}  // namespace

void require_slurm() {
  if (!ask_shell("command -v sbatch && command -v squeue && command -v scancel").ok) {
    throw InputError(
        "--slurm needs sbatch, squeue and scancel (Debian's slurm-client) on the PATH");
  }
}

void run_on_slurm(const Sweep& sweep, const std::vector<std::size_t>& points,
                  std::vector<std::string> arguments, const std::filesystem::path& folder,
                  const std::function<void(std::size_t)>& progress) {
  std::filesystem::create_directories(folder);
  arguments.insert(arguments.begin(), this_program());
  OutputFile script(absolute(folder) / "job.sh");
  script.write(job_script(arguments, folder));

  const Interruption counting;
  const std::string job = submit_array(points, script.path());
  fmt::print(stderr, "Submitted Slurm job {}\n", job);
  std::vector<std::size_t> waiting = points;
  for (int look = 1; !waiting.empty(); ++look) {
    if (Interruption::count() != 0) {
      if (!ask_shell(shell_line({"scancel", job})).ok) {
        throw std::runtime_error("interrupted, but could not cancel Slurm job " + job);
      }
      return;
    }
    if (look % kLooksPerQuery == 0 && has_left_queue(job)) return;
    std::this_thread::sleep_for(kLookInterval);
    std::erase_if(waiting, [&sweep](std::size_t point) { return sweep.has_result(point); });
    progress(points.size() - waiting.size());
  }
}

}  // namespace pvrdma::sim
