#include <unistd.h>

#include "model/core/input_error.h"
#include "posix/descriptor.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/watched_run.h"
#include "sim/report/terminal.h"

namespace pvrdma::sim {
namespace {

/// `run` and `exec`, which differ only in what they run.
class RunCommand : public Command {
 public:
  explicit RunCommand(bool runs_program) : runs_program_(runs_program) {}

  void declare(Flags& flags) override {
    runs_program_ ? request_.declare_program(flags) : request_.declare_workload(flags);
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
    if (!pcap_.empty())
      SystemParams::from(job.config.settings, kMaxNodes).require_payload("--pcap");

    Outputs outputs(job.files);
    reports_.add_to(outputs);
    const Recordings recordings{.pcap = outputs.add(pcap_), .timeline = outputs.add(timeline_)};
    if (job.config.waves) {
      outputs.add_waves(job.config.waves->path);
      job.config.waves->comment = job.report.computing.value_or("");
    }
    if (runs_program_ && outputs.has_stdout())
      std::get<Program>(job.config.workload).output = STDERR_FILENO;

    const Report report = run_watched(job, outputs, recordings);
    reports_.write(outputs, report);
    if (!runs_program_) {
      outputs.print(terminal_report(report));
      return conclude(report.outcome, outputs);
    }
    // Standard output is the program's.
    outputs.attempt(
        [&] { posix::write_all(STDERR_FILENO, "\n" + terminal_report(report), "the report"); });
    const int code = conclude(report.outcome, outputs);
    const int programs_code = report.outcome.program.value_or(ProgramEnd{}).exit_code;
    return programs_code != 0 ? programs_code : code;
  }

 private:
  bool runs_program_;
  RequestFlags request_;
  ReportFiles reports_;
  WaveFlags waves_;
  std::string timeline_;
  std::string pcap_;
  bool dump_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(false); }

std::unique_ptr<Command> make_exec_command() { return std::make_unique<RunCommand>(true); }

}  // namespace pvrdma::sim
