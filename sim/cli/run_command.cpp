#include "model/core/input_error.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/watched_run.h"
#include "sim/report/terminal.h"

namespace pvrdma::sim {
namespace {

class RunCommand : public Command {
 public:
  void declare(Flags& flags) override {
    request_.declare_workload(flags);
    request_.declare_parameters(flags);
    request_.declare_simulation(flags);
    reports_.declare(flags);
    flags.text("--timeline", "FILE", timeline_, "Each request's stages, for Perfetto");
    flags.text("--pcap", "FILE", pcap_, "Every frame, for Wireshark");
    flags.toggle("--dump", dump_, "Print the state of every QP at the end");
    waves_.declare(flags);
  }

  int execute() override {
    Job job = prepare_watched(request_.request());
    job.config.dump = dump_;
    job.config.waves = waves_.options();
    if (pcap_ == "-") throw InputError("--pcap is not text, so it needs a file");

    Outputs outputs(job.files);
    reports_.add_to(outputs);
    const Recordings recordings{.pcap = outputs.add(pcap_), .timeline = outputs.add(timeline_)};
    if (job.config.waves) outputs.add_waves(job.config.waves->path);

    const Report report = run_watched(job, outputs, recordings);
    reports_.write(outputs, report);
    outputs.print(terminal_report(report));
    return conclude(report.outcome, outputs);
  }

 private:
  RequestFlags request_;
  ReportFiles reports_;
  WaveFlags waves_;
  std::string timeline_;
  std::string pcap_;
  bool dump_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace pvrdma::sim
