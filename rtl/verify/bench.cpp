#include "rtl/verify/bench.h"

#include <fmt/core.h>

#include <array>

#include "model/core/random.h"
#include "rtl/verify/directed_tests.h"
#include "rtl/verify/stimulus.h"
#include "rtl/verify/testbench.h"

namespace pvrdma::cosim {
namespace {

constexpr std::uint64_t kEdgesPerSeed = 4000;

Moderation random_moderation(Random& random, std::uint32_t timers) {
  const auto one_of = [&random](const std::array<std::uint32_t, 7>& usual, unsigned bits) {
    const std::uint64_t choice = random.below(usual.size() + 1);
    return choice < usual.size() ? usual[choice]
                                 : static_cast<std::uint32_t>(random.below(1U << bits));
  };
  return {one_of({0, 1, 2, 2, 3, 4, 7}, 16), one_of({0, 0, 1, 2, 8, 30, 200}, 30), timers};
}

/// In most seeds now_i starts from zero. In the others it soon wraps, or changes sign.
std::uint32_t random_epoch(Random& random) {
  if (random.chance(0.7)) return 0;
  const std::uint64_t turn = (1 + random.below(2)) << 31;
  return static_cast<std::uint32_t>(turn - random.below(kEdgesPerSeed));
}

void run_random(Testbench& bench, Random& random, const SliceLimits& limits) {
  Pins& pins = bench.pins();
  Stimulus stimulus(random, limits, bench.checker());
  for (std::uint64_t edges = 0; edges < kEdgesPerSeed && !bench.failed();) {
    stimulus.drive(pins);
    bench.edge(random.chance(0.1) ? 1 + random.below(100) : 1);
    if (pins.doorbell_step != DoorbellStep::fill) ++edges;
  }
  stimulus.drain();
  for (Cycle edges = 0; !bench.failed() && (stimulus.owes_replies() || !bench.drained()); ++edges) {
    stimulus.drive(pins);
    bench.edge(kNoCycle);
    if (edges > bench.timeout()) {
      bench.fail("idle", "the slice to drain", fmt::format("{} more cycles", edges));
    }
  }
}

}  // namespace

SeedResult run_seed(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options) {
  Random random(seed, build.name);
  const DirectedTest* test = directed_test(seed);
  const Moderation moderation =
      test != nullptr ? test->moderation(build.timers) : random_moderation(random, build.timers);
  Testbench bench(build, seed, options, moderation, random_epoch(random));
  if (test == nullptr) {
    run_random(bench, random, build.limits);
    return bench.finish();
  }
  Driver driver(bench, random);
  test->run(driver, random, build);
  driver.drain();
  SeedResult result = bench.finish();
  if (result.mismatch)
    result.mismatch->context.insert(0, fmt::format("test:     {}\n", test->name));
  return result;
}

}  // namespace pvrdma::cosim
