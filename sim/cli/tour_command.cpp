#include <fmt/format.h>

#include <filesystem>

#include "posix/shell_line.h"
#include "posix/temporary.h"
#include "sim/cli/commands.h"
#include "sim/cli/outputs.h"
#include "sim/cli/watched_run.h"
#include "sim/report/captions.h"
#include "sim/report/data_files.h"
#include "sim/report/result_tables.h"
#include "sim/report/terminal.h"
#include "waves/views.h"

namespace pvrdma::sim {
namespace {

/// The user's cache, so that the tour overwrites nothing of theirs. Failing that, a new folder.
std::filesystem::path tour_folder() {
  std::filesystem::path folder = cache_folder();
  std::error_code error;
  create_directories(folder, error);
  return error ? posix::TemporaryFolder().release() : folder;
}

class TourCommand : public Command {
 public:
  void declare(Flags& /*flags*/) override {}

  int execute() override {
    Outputs outputs;
    const Request request{.workload = "write_lat", .slice = SliceMode::lockstep};
    outputs.print(
        "Two hosts exchange RDMA WRITEs through two PVRDMA adapters. The doorbell and completion\n"
        "logic of each is Verilated RTL, checked against its TLM model as it runs.\n\n");
    Job latency = prepare(request);
    std::get<TestSpec>(latency.config.workload).sizes = {64, 256, 1024, 4096, 16384, 65536};
    const Report report = run_watched(latency, outputs);
    outputs.print(fmt::format("{}\n\n{}", conditions_of(report), summary_table(report).text()));
    if (report.outcome.failure) return conclude(report.outcome, outputs);
    outputs.print(stage_bars(report.outcome.results.front()) + slice_line(report));

    Request brief = request;
    brief.settings = {{"size", "64"}, {"iters", "5"}};
    Job traced = prepare(brief);
    const std::string path = tour_folder() / "tour.vcd";
    traced.config.waves = {.path = outputs.add(path)->path()};
    const Outcome outcome = run_watched(traced, outputs).outcome;
    if (outcome.failure) return conclude(outcome, outputs);
    outputs.print(fmt::format(
        "\nThe waves of five round trips, model state and RTL together, are in {}\n"
        "  {}\n\nNext, with sim/run or pvrdma-sim:\n"
        "  explain write_lat -s 64                           what each change would buy\n"
        "  run write_lat -s 64 --set option.wqe_push=on      try one\n"
        "  run write_bw -a --html report.html                curves in a browser\n"
        "  --help                                            all commands\n",
        path, posix::shell_line({"gtkwave", path, waves::view_path(path)})));
    return conclude(outcome, outputs);
  }
};

}  // namespace

std::unique_ptr<Command> make_tour_command() { return std::make_unique<TourCommand>(); }

}  // namespace pvrdma::sim
