#include "posix/shell_line.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/watched_run.h"
#include "sim/report/terminal.h"
#include "sim/study/explain.h"

namespace pvrdma::sim {
namespace {

class ExplainCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.text("--metric", "NAME", question_.metric, "mean, p50, p99, p999, bandwidth or rate");
    flags.text("--flow", "NAME", question_.flow, "Which flow of a scenario (default: the first)");
    flags.toggle("--total", question_.of_total, "Rank by all flows of a scenario together");
    request_.declare_workload(flags);
    request_.declare_parameters(flags);
    request_.declare_simulation(flags);
    declare_limits(flags, limits_);
    reports_.declare(flags);
  }

  int execute() override {
    const Request request = request_.request();
    const Job job = prepare_watched(request);
    Outputs outputs(job.files);
    reports_.add_to(outputs);
    Explanation explanation = explain_with_progress(request, job);
    explanation.command = command_of(request);
    reports_.write(outputs, explanation);
    outputs.print(terminal_report(explanation));
    return conclude(explanation.baseline.outcome, outputs);
  }

 private:
  Explanation explain_with_progress(const Request& request, const Job& job) const {
    ProgressBar bar;
    return explain(request, job, question_, limits_, bar.hook());
  }

  std::string command_of(const Request& request) const {
    std::vector<std::string> words = request.arguments();
    if (!question_.metric.empty()) words.insert(words.end(), {"--metric", question_.metric});
    if (!question_.flow.empty()) words.insert(words.end(), {"--flow", question_.flow});
    if (question_.of_total) words.emplace_back("--total");
    return "pvrdma-sim explain " + posix::shell_line(words);
  }

  RequestFlags request_;
  Question question_;
  ChildLimits limits_;
  ReportFiles reports_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace pvrdma::sim
