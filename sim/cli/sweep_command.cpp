#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "posix/shell_line.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/sweep_outputs.h"
#include "sim/study/interruption.h"
#include "sim/study/slurm.h"
#include "sim/study/sweep.h"

namespace pvrdma::sim {
namespace {

class SweepCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.texts("--vary", "KEY=A,B,C", varied_,
                "A parameter, test flag, scenario key, preset, slice, rtl or seed; repeats");
    flags.required();
    flags.text("--out", "DIR", folder_, "Gets results.csv, results.json and report.html");
    flags.required();
    request_.declare_workload_or_program(flags);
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
    Sweep sweep(request_.request(), parse_axes(varied_), folder_, ProgressBar().hook());
    sweep.set_command("pvrdma-sim " + posix::shell_line(arguments()));
    if (slurm_) require_slurm();
    Outputs outputs(sweep.input_files());
    copies_.add_to(outputs);
    make_folder(folder_);
    ReportFiles results{.json = folder() / "results.json",
                        .csv = folder() / "results.csv",
                        .html = folder() / "report.html"};
    results.add_to(outputs);

    const std::size_t reused = run_points(sweep);
    SweepOutputs written(sweep.report(), folder(), {&results, &copies_});
    write_points(sweep, written);
    outputs.attempt([&sweep] { sweep.publish_outputs(); });
    written.commit(outputs);
    written.print(outputs, fmt::format("{} points, {} reused. Open {}", sweep.size(), reused,
                                       printable(results.html)));
    return written.any_point_failed() || outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  std::filesystem::path folder() const { return folder_; }

  /// All that decides the results.
  std::vector<std::string> arguments() const {
    std::vector<std::string> words;
    for (const std::string& axis : varied_) words.insert(words.end(), {"--vary", axis});
    if (limits_.cpu_time) {
      words.insert(words.end(), {"--time-limit", format_quantity(*limits_.cpu_time, Unit::time)});
    }
    if (limits_.memory) {
      words.insert(words.end(), {"--memory-limit", format_quantity(*limits_.memory, Unit::size)});
    }
    words.insert(words.end(), {"--out", folder_});
    words = request_.request().arguments(words);
    words.insert(words.begin(), "sweep");
    return words;
  }

  /// Returns how many had a result already.
  std::size_t run_points(Sweep& sweep) {
    const std::vector<std::size_t> pending = sweep.start(ProgressBar().hook());
    if (slurm_ && !pending.empty()) {
      const Interruption counting;
      job_.emplace(pending, arguments(), folder() / "slurm");
      job_->wait(sweep, ProgressBar().hook(), complain);
    } else {
      sweep.run(pending, limits_, ProgressBar().hook());
    }
    if (Interruption::count() != 0) {
      const std::string done =
          fmt::format("{} of {} points done", sweep.size() - sweep.without_result(pending).size(),
                      sweep.size());
      throw std::runtime_error(
          task_ ? fmt::format("Slurm stopped this task with {}; the sweep reports why", done)
                : fmt::format("interrupted with {}; the same command goes on from there", done));
    }
    return sweep.size() - pending.size();
  }

  void write_points(const Sweep& sweep, SweepOutputs& written) {
    ProgressBar bar;
    for (std::size_t i = 0; i < sweep.size(); ++i) {
      bar.show(static_cast<double>(i) / static_cast<double>(sweep.size()), "writing the results");
      SweepReport::Point point = sweep.report().points[i];
      std::optional<Failure>& failure = point.report.outcome.failure;
      if (std::optional<Report> result = sweep.result(i)) {
        point.report = std::move(*result);
        // A simulation that meets Slurm's memory limit sees only the signal.
        if (job_ && failure && failure->kind == "crash")
          failure->message += "; " + job_->fate_of(i);
      } else {
        failure = Failure{"not_run", job_ ? "there is no result; " + job_->fate_of(i)
                                          : "its result was removed during the sweep"};
      }
      written.add(point);
    }
  }

  int execute_task() {
    Sweep share(request_.request(), parse_axes(varied_), folder_, ProgressBar().hook(),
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
  std::optional<SlurmJob> job_;
};

}  // namespace

std::unique_ptr<Command> make_sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace pvrdma::sim
