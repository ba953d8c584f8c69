#include "rtl/verify/regression.h"

#include <fmt/core.h>

#include <exception>

#include "model/core/monitor.h"
#include "rtl/verify/bench.h"
#include "rtl/verify/coverage_report.h"
#include "rtl/verify/tools.h"
#include "waves/views.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {
namespace {

constexpr Cycle kCyclesBeforeFailure = 2000;

BenchOptions bench_options(const SliceParams& params) {
  return {.timing = {params.latency_cycles, params.tolerance_cycles},
          .traced_cq = params.traced_cq};
}

/// A seed is deterministic, so it is cheaper to run the failure again than to record every seed.
std::string record_failure(const RtlBuild& build, std::uint64_t seed, Cycle cycle,
                           const std::string& path, const SliceParams& params) {
  std::string warning;
  try {
    Monitor monitor;
    waves::WaveWriter writer(monitor, {.path = path, .last = kCyclesBeforeFailure * kBenchPeriod},
                             {});
    BenchOptions options = bench_options(params);
    options.waves = &writer;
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

Check check_seeds(const RtlBuild& build, const RegressionOptions& options, Coverage* coverage,
                  bool record) {
  BenchOptions bench = bench_options(options.params);
  bench.coverage = coverage;
  Check check{"random", std::string(build.name)};
  std::uint64_t edges = 0;
  for (std::uint64_t i = 0; i < options.seeds; ++i) {
    const std::uint64_t seed = options.first_seed + i;
    const SeedResult result = run_seed(build, seed, bench);
    edges += result.edges;
    if (!result.mismatch) continue;
    const Mismatch& mismatch = *result.mismatch;
    check.summary =
        fmt::format("seed {}, cycle {}, stream {}", seed, mismatch.cycle, mismatch.stream);
    check.details = fmt::format("expected: {}\nactual:   {}\nrepeat:   {} --seed {}\n",
                                mismatch.expected, mismatch.actual, options.command, seed);
    if (record) {
      const std::string path =
          options.wave_path.empty() ? fmt::format("verify-seed-{}.vcd", seed) : options.wave_path;
      check.details +=
          "waves:    " + record_failure(build, seed, mismatch.cycle, path, options.params) + '\n';
    }
    return check;
  }
  check.passed = true;
  check.summary =
      fmt::format("{} from {}, {} clock edges, no mismatch",
                  options.seeds == 1 ? "1 seed" : fmt::format("{} seeds", options.seeds),
                  options.first_seed, edges);
  return check;
}

}  // namespace

void run_regression(const RegressionOptions& options, const std::function<void(Check)>& report) {
  if (options.formal) require_formal_tools();
  report(check_lint(options.folders));

  Coverage coverage;
  const Check small =
      check_seeds(small_rtl(), options, options.coverage ? &coverage : nullptr, true);
  report(small);
  report(check_seeds(large_rtl(), options, nullptr, small.passed));
  if (options.coverage && small.passed) {
    for (const Check& check : judge_coverage(coverage)) report(check);
  }

  if (!options.formal) return;
  report(check_synthesis(options.folders));
  for (const std::string_view proof : kProofs) report(check_proof(options.folders, proof));
}

}  // namespace pvrdma::cosim
