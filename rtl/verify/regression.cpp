#include "rtl/verify/regression.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "model/core/monitor.h"
#include "posix/descriptor.h"
#include "rtl/verify/bench.h"
#include "rtl/verify/coverage_report.h"
#include "rtl/verify/in_order.h"
#include "rtl/verify/latency.h"
#include "rtl/verify/remarks.h"
#include "rtl/verify/tools.h"
#include "waves/views.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {
namespace {

constexpr Cycle kCyclesBeforeFailure = 2000;
constexpr std::uint64_t kMostFailuresListed = 1000;

BenchOptions bench_options(const RtlBuild& build, const RegressionOptions& options) {
  return {.timing = timing_of(options.params, build),
          .traced_cq = options.params.traced_cq,
          .prompt_idle = options.shipped};
}

/// A seed is deterministic, so it is cheaper to run the failure again than to record every seed.
std::string record_failure(const RtlBuild& build, std::uint64_t seed, const SeedResult& failed,
                           const std::string& path, const RegressionOptions& regression) {
  const Mismatch mismatch = failed.mismatch.value_or(Mismatch{});
  const Cycle cycle = mismatch.cycle;
  std::string warning;
  try {
    Monitor monitor;
    waves::WaveWriter writer(monitor, {.path = path, .last = kCyclesBeforeFailure * kBenchPeriod},
                             {});
    BenchOptions options = bench_options(build, regression);
    options.waves = &writer;
    // A directed test can be millions of cycles long, and tracing them all would take minutes.
    options.untraced_edges = failed.edges - std::min(failed.edges, kCyclesBeforeFailure + 1);
    if (!regression.params.traced_cq_stated && mismatch.cq) options.traced_cq = *mismatch.cq;
    run_seed(build, seed, options);
    monitor.fail({"mismatch", "", cycle * kBenchPeriod});
    warning = writer.finish();
  } catch (const std::exception& error) {
    return error.what();
  }
  return fmt::format("{}, with its view {}; the failure is the last edge, at {} ns{}", path,
                     waves::view_path(path), cycle * kBenchPeriod / kNanosecond,
                     warning.empty() ? "" : "; " + warning);
}

Check failure_of(const RtlBuild& build, std::uint64_t seed, const Mismatch& mismatch,
                 const RegressionOptions& options) {
  return {"random", std::string(build.name), false,
          fmt::format("seed {}, cycle {}, stream {}", seed, mismatch.cycle, mismatch.stream),
          fmt::format("expected: {}\nactual:   {}\n{}repeat:   {} --seed {}\n", mismatch.expected,
                      mismatch.actual, mismatch.context, options.command, seed)};
}

struct SeedRun {
  SeedResult result;
  Coverage coverage;
};

SeedRun run_and_cover(const RtlBuild& build, std::uint64_t seed, const RegressionOptions& options,
                      bool cover) {
  SeedRun run;
  BenchOptions bench = bench_options(build, options);
  const bool to_file = !options.coverage_folder.empty();
  if (cover || to_file) bench.coverage = &run.coverage;
  run.result = run_seed(build, seed, bench);
  if (to_file && !run.result.mismatch) {
    posix::write_file(fmt::format("{}/{}-seed-{}.dat", options.coverage_folder, build.name, seed),
                      coverage_file(run.coverage));
  }
  return run;
}

/// What the seeds of one build have shown.
struct SeedTally {
  std::uint64_t edges = 0;
  std::uint64_t failures = 0;
  SeedResult first_failed;
  std::vector<std::pair<std::uint64_t, Mismatch>> first_failures;
};

SeedTally run_seeds(const RtlBuild& build, const RegressionOptions& options, Coverage* coverage,
                    Remarks& remarks) {
  // Verilator's generator is reproducible only on one thread.
  const bool serial = options.design != nullptr && options.design->draws_random_numbers();
  SeedTally tally;
  run_in_order(
      options.seeds, serial ? 1 : options.jobs,
      [&](std::uint64_t i) {
        return run_and_cover(build, options.first_seed + i, options, coverage != nullptr);
      },
      [&](std::uint64_t i, const SeedRun& run) {
        remarks.add(run.result.remarks);
        tally.edges += run.result.edges;
        if (coverage != nullptr) add_coverage(*coverage, run.coverage);
        if (!run.result.mismatch) return true;
        if (tally.failures == 0) tally.first_failed = run.result;
        if (++tally.failures <= kMostFailuresListed) {
          tally.first_failures.emplace_back(options.first_seed + i, *run.result.mismatch);
        }
        return options.keep_going;
      });
  return tally;
}

Check check_seeds(const RtlBuild& build, const RegressionOptions& options, Coverage* coverage,
                  Remarks& remarks, bool record) {
  const SeedTally tally = run_seeds(build, options, coverage, remarks);
  const std::string seeds = options.seeds == 1 ? "1 seed" : fmt::format("{} seeds", options.seeds);
  if (tally.failures == 0) {
    return {"random", std::string(build.name), true,
            fmt::format("{} from {}, {} clock edges, no mismatch", seeds, options.first_seed,
                        tally.edges)};
  }
  const auto& [seed, mismatch] = tally.first_failures.front();
  Check check = failure_of(build, seed, mismatch, options);
  if (record) {
    const std::string path =
        options.wave_path.empty() ? fmt::format("verify-seed-{}.vcd", seed) : options.wave_path;
    check.details +=
        "waves:    " + record_failure(build, seed, tally.first_failed, path, options) + '\n';
  }
  if (options.keep_going) check.summary += fmt::format("; {} of {} failed", tally.failures, seeds);
  for (const auto& [other, its_mismatch] : tally.first_failures) {
    if (other == seed) continue;
    check.details += "also:     " + failure_of(build, other, its_mismatch, options).summary + '\n';
  }
  if (tally.failures > kMostFailuresListed) {
    check.details += fmt::format("and {} more\n", tally.failures - kMostFailuresListed);
  }
  return check;
}

void run_formal(const RegressionOptions& options, const std::function<void(Check)>& report) {
  const auto skip = [&report](const char* group, std::string_view name, const std::string& cause) {
    report({.group = group,
            .name = std::string(name),
            .summary = "left out: " + cause,
            .skipped = true});
  };
  const std::string unreadable = "Yosys cannot read the RTL: ";
  if (const auto error = yosys_parse_error(options.folders, "synthesis")) {
    skip("static", "synthesis", unreadable + *error);
    skip("static", "cells", unreadable + *error);
    skip("random", "four_states", unreadable + *error);
  } else {
    report(check_synthesis(options.folders));
    report(check_cells(options.folders, options.params.clock));
    report(check_four_states(options.folders));
  }
  const auto error = yosys_parse_error(options.folders, "proofs");
  for (const std::string_view proof : kProofs) {
    const std::string unit = fmt::format("pvrdma_{}", proof);
    if (options.design != nullptr && !options.design->units.contains(unit)) {
      skip("formal", proof, "the RTL has no module " + unit);
    } else if (error) {
      skip("formal", proof, unreadable + *error);
    } else {
      report(check_proof(options.folders, proof));
    }
  }
}

}  // namespace

void run_regression(const RegressionOptions& options, const std::function<void(Check)>& report) {
  report(check_lint(options.folders));

  Coverage coverage;
  Coverage* const wanted = options.coverage ? &coverage : nullptr;
  Remarks remarks;
  const Check small = check_seeds(*options.small, options, wanted, remarks, true);
  report(small);
  const Check large = check_seeds(*options.large, options, wanted, remarks, small.passed);
  report(large);
  if (small.passed && large.passed) {
    report(check_latencies(*options.large, options.params, remarks.no_commit));
    for (Check& check : warnings(remarks)) {
      if (options.shipped) check.passed = check.warning = false;
      report(check);
    }
  }
  if (options.coverage && small.passed && large.passed) {
    for (const Check& check : judge_coverage(coverage)) report(check);
  }
  if (options.formal) run_formal(options, report);
}

}  // namespace pvrdma::cosim
