#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/core/input_error.h"
#include "posix/shell_line.h"
#include "rtl/verify/regression.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/report/data_files.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kDefaultSeeds = 200;

/// The program by its path, since another build of it may hold other RTL.
std::string command_to_repeat(const SliceParams& params) {
  std::string command = posix::shell_line({this_program(), "verify"});
  const SliceParams usual;
  if (params.latency_cycles != usual.latency_cycles) {
    command += fmt::format(" --set slice.latency_cycles={}", params.latency_cycles);
  }
  if (params.tolerance_cycles != usual.tolerance_cycles) {
    command += fmt::format(" --set slice.tolerance_cycles={}", params.tolerance_cycles);
  }
  return command;
}

std::string check_text(const cosim::Check& check) {
  std::string text = fmt::format("{}  {:<22}{}\n", check.passed ? "pass" : "FAIL",
                                 check.group + '.' + check.name, check.summary);
  if (check.passed) return text;
  bool line_start = true;
  for (const char letter : check.details) {
    if (line_start) text += "      ";
    text += letter;
    line_start = letter == '\n';
  }
  return text;
}

class VerifyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.quantity("--seed", first_seed_, Unit::count, 0, std::uint64_t{1} << 62,
                   "The first seed (default 1)");
    flags.quantity("--seeds", seeds_, Unit::count, 1, 1'000'000'000,
                   fmt::format("How many seeds (default {}, or 1 with --seed)", kDefaultSeeds));
    flags.toggle("--coverage", options_.coverage, "Require the coverage goals to be met");
    flags.toggle("--formal", options_.formal, "Synthesise the RTL and prove its assertions");
    flags.text("--junit", "FILE", junit_, "The results as JUnit XML; '-' is standard output");
    flags.text("--vcd", "FILE", options_.wave_path,
               "Where the waves of a failure go (default verify-seed-N.vcd)");
    request_.declare_parameters(flags);
  }

  int execute() override {
    options_.first_seed = first_seed_.value_or(1);
    options_.seeds = seeds_.value_or(first_seed_ ? 1 : kDefaultSeeds);
    options_.params = SystemParams::from(request_.settings(1), 1).node(0).adapter.slice;
    options_.command = command_to_repeat(options_.params);
    options_.folders = {data_folder() / "rtl", data_folder() / "slice"};
    if (options_.wave_path == "-") throw InputError("--vcd: the waves of a failure need a file");
    Outputs outputs;
    OutputFile* junit = outputs.add(junit_);
    outputs.add_waves(options_.wave_path);

    std::vector<cosim::Check> checks;
    cosim::run_regression(options_, [&](const cosim::Check& check) {
      outputs.print(check_text(check));
      checks.push_back(check);
    });
    outputs.write(junit, [&checks] { return cosim::junit_xml(checks); });
    const auto failures = std::ranges::count(checks, false, &cosim::Check::passed);
    if (failures > 0) complain(fmt::format("{} of {} checks failed", failures, checks.size()));
    return failures > 0 || outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  RequestFlags request_;
  cosim::RegressionOptions options_;
  std::optional<std::uint64_t> first_seed_;
  std::optional<std::uint64_t> seeds_;
  std::string junit_;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace pvrdma::sim
