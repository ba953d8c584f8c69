#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/core/input_error.h"
#include "posix/shell_line.h"
#include "posix/temporary.h"
#include "rtl/verify/regression.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/report/data_files.h"
#include "sim/report/table.h"
#include "sim/study/user_rtl.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kDefaultSeeds = 200;

/// The program by its path, since another build of it may hold other RTL.
std::string command_to_repeat(const SliceParams& params, const std::string& rtl) {
  std::string command = posix::shell_line({this_program(), "verify"});
  if (!rtl.empty()) command += " --rtl " + posix::shell_line({rtl});
  const SliceParams usual;
  if (params.latency_stated) {
    command += fmt::format(" --set slice.latency_cycles={}", params.latency_cycles);
  }
  if (params.cq_extra_stated) {
    command += fmt::format(" --set slice.cq_extra_cycles={}", params.cq_extra_cycles);
  }
  if (params.tolerance_cycles != usual.tolerance_cycles) {
    command += fmt::format(" --set slice.tolerance_cycles={}", params.tolerance_cycles);
  }
  return command;
}

std::string check_text(const cosim::Check& check) {
  const char* verdict = check.passed ? "pass" : "FAIL";
  if (check.warning) verdict = "warn";
  std::string text = fmt::format("{}  {:<22}{}\n", check.skipped ? "SKIP" : verdict,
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

/// False unless every check passed.
bool conclude_checks(const std::vector<cosim::Check>& checks) {
  const auto skipped = std::ranges::count(checks, true, &cosim::Check::skipped);
  const auto failures = std::ranges::count(checks, false, &cosim::Check::passed) - skipped;
  if (failures > 0) complain(fmt::format("{} of {} checks failed", failures, checks.size()));
  if (skipped > 0) {
    complain(fmt::format("{} of {} checks were left out, so this is no sign-off", skipped,
                         checks.size()));
  }
  return failures + skipped == 0;
}

class VerifyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.quantity("--seed", first_seed_, Unit::count, 0, std::uint64_t{1} << 62,
                   "The first seed (default 1)");
    flags.quantity("--seeds", seeds_, Unit::count, 1, 1'000'000'000,
                   fmt::format("How many seeds (default {}, or 1 with --seed)", kDefaultSeeds));
    request_.declare_rtl(flags);
    flags.quantity("-j,--jobs", options_.jobs, Unit::count, 1, kMostParallel,
                   "Seeds at once (default: one for each processor)");
    flags.toggle("--keep-going", options_.keep_going, "Run every seed, and list those that fail");
    flags.toggle("--coverage", options_.coverage, "Require the coverage goals to be met");
    flags.text("--coverage-dir", "DIR", options_.coverage_folder,
               "Gets each seed's coverage, for verilator_coverage");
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
    options_.folders = {data_folder() / "rtl", data_folder() / "slice"};
    if (options_.wave_path == "-") throw InputError("--vcd: the waves of a failure need a file");
    if (options_.formal) cosim::require_formal_tools();
    const std::string rtl = request_.request().rtl;
    Outputs outputs(rtl.empty() ? std::vector<std::string>() : design_at(rtl).files_read);
    OutputFile* junit = outputs.add(junit_);
    outputs.add_waves(options_.wave_path);
    if (!rtl.empty()) use_rtl(rtl);
    if (!options_.coverage_folder.empty()) make_folder(options_.coverage_folder);
    options_.command = command_to_repeat(options_.params, rtl.empty() ? "" : design_at(rtl).origin);

    const std::string name = rtl.empty() ? cosim::built_in_rtl_name() : design_at(rtl).name();
    options_.shipped = name == "built-in";
    outputs.print(fmt::format("RTL {}\n", printable(name)));
    std::vector<cosim::Check> checks;
    cosim::run_regression(options_, [&](const cosim::Check& check) {
      outputs.print(check_text(check));
      checks.push_back(check);
    });
    outputs.write(junit, [&] { return cosim::junit_xml(checks, name); });
    return !conclude_checks(checks) || outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  void use_rtl(const std::string& path) {
    options_.design = &design_at(path);
    options_.small = &build_of(path, cosim::RtlSize::small);
    options_.large = &build_of(path, cosim::RtlSize::large);
    options_.design->copy_to(copy_.emplace().path());
    options_.folders.source = copy_->path();
  }

  RequestFlags request_;
  cosim::RegressionOptions options_{.jobs = processors()};
  std::optional<posix::TemporaryFolder> copy_;
  std::optional<std::uint64_t> first_seed_;
  std::optional<std::uint64_t> seeds_;
  std::string junit_;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace pvrdma::sim
