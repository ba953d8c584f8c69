#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

#include "model/core/input_error.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/captions.h"
#include "sim/report/result_tables.h"
#include "sim/study/interruption.h"
#include "sim/study/shell_line.h"
#include "sim/study/slurm.h"
#include "sim/study/sweep.h"

namespace pvrdma::sim {
namespace {

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw InputError(
        fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
  }
}

/// Returns whether any point failed.
bool complain_of_points(const SweepReport& sweep) {
  for (const std::string& warning : sweep.warnings) complain("warning: " + warning);
  bool failed = false;
  for (const SweepReport::Point& point : sweep.points) {
    const Outcome& outcome = point.report.outcome;
    for (const std::string& warning : outcome.warnings) {
      complain(fmt::format("{}: warning: {}", title_of(sweep, point), warning));
    }
    if (!outcome.failure) continue;
    complain(fmt::format("{}: {}", title_of(sweep, point), describe(*outcome.failure)));
    failed = true;
  }
  return failed;
}

class SweepCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.texts("--vary", "KEY=A,B,C", varied_,
                "A parameter, test flag, scenario key, preset, slice or seed; repeats");
    flags.required();
    flags.text("--out", "DIR", folder_, "Gets results.csv, results.json and report.html");
    flags.required();
    request_.declare_workload(flags);
    request_.declare_parameters(flags);
    request_.declare_simulation(flags);
    declare_limits(flags, limits_);
    flags.toggle("--slurm", slurm_, "Run the points as a Slurm job array");
    copies_.declare(flags);
    flags.group("");  // Not in the help: only the job script passes it.
    flags.quantity("--slurm-task", task_, Unit::count, 0, kMaxSweepPoints, "");
  }

  int execute() override {
    if (task_) return execute_task();
    const Sweep sweep(request_.request(), parse_axes(varied_), folder_);
    if (slurm_) require_slurm();
    Outputs outputs(sweep.input_files());
    copies_.add_to(outputs);
    make_folder(folder_);
    ReportFiles results;
    results.json = folder() / "results.json";
    results.csv = folder() / "results.csv";
    results.html = folder() / "report.html";
    results.add_to(outputs);

    const std::size_t reused = run_points(sweep);
    SweepReport report = sweep.report(
        slurm_ ? fmt::format("its task left no result; see {}", (folder() / "slurm").string())
               : "its result was removed during the sweep");
    report.command = "pvrdma-sim " + shell_line(arguments());
    results.write(outputs, report);
    copies_.write(outputs, report);
    outputs.print(fmt::format("{}\n\n{}\n{} points, {} reused. Open {}\n",
                              printable(conditions_of(report)), summary_table(report).text(),
                              sweep.size(), reused, printable(results.html)));
    return complain_of_points(report) || outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  std::filesystem::path folder() const { return folder_; }

  /// All that decides the results.
  std::vector<std::string> arguments() const {
    std::vector<std::string> words = request_.request().arguments();
    words.insert(words.begin(), "sweep");
    for (const std::string& axis : varied_) words.insert(words.end(), {"--vary", axis});
    if (limits_.cpu_time) {
      words.insert(words.end(), {"--time-limit", format_quantity(*limits_.cpu_time, Unit::time)});
    }
    if (limits_.memory) {
      words.insert(words.end(), {"--memory-limit", format_quantity(*limits_.memory, Unit::size)});
    }
    words.insert(words.end(), {"--out", folder_});
    return words;
  }

  /// Returns how many had a result already.
  std::size_t run_points(const Sweep& sweep) const {
    const std::vector<std::size_t> pending = sweep.start();
    const std::size_t reused = sweep.size() - pending.size();
    std::size_t finished = reused;
    ProgressBar bar;
    const auto progress = [&](std::size_t done) {
      bar.show(finished = reused + done, sweep.size());
    };
    if (slurm_ && !pending.empty()) {
      std::vector<std::string> task = arguments();
      task.emplace_back("--slurm-task");
      run_on_slurm(sweep, pending, task, folder() / "slurm", progress);
    } else {
      sweep.run(pending, limits_, progress);
    }
    if (Interruption::count() != 0) {
      throw std::runtime_error(
          fmt::format("interrupted with {} of {} points done; the same command goes on from there",
                      finished, sweep.size()));
    }
    return reused;
  }

  int execute_task() {
    const Sweep share(request_.request(), parse_axes(varied_), folder_,
                      [this](std::size_t point) { return slurm_task_of(point) == task_; });
    limits_.parallel = 1;
    run_points(share);
    return kExitDone;
  }

  RequestFlags request_;
  std::vector<std::string> varied_;
  std::string folder_;
  ChildLimits limits_;
  bool slurm_ = false;
  std::optional<std::uint64_t> task_;
  ReportFiles copies_;
};

}  // namespace

std::unique_ptr<Command> make_sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace pvrdma::sim
