// Usage: pvrdma-mutant-bench LIBRARY NAME SEEDS RULES. Runs the bench of `verify` on RTL that is
// loaded from a library, so that a mutant costs one small compilation and no link of the simulator.
// RULES is "user", or "shipped" for the default latency and no warning.

#include <dlfcn.h>
#include <fmt/core.h>
#include <sysc/kernel/sc_externs.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "rtl/verify/bench.h"

int sc_main(int argc, char* argv[]) {
  using namespace pvrdma::cosim;
  void* library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  void* entry = library != nullptr ? dlsym(library, "mutant_rtl") : nullptr;
  if (entry == nullptr) {
    fmt::print(stderr, "{}\n", argc == 5 ? dlerror() : "usage: LIBRARY NAME SEEDS RULES");
    return 2;
  }
  RtlBuild build = reinterpret_cast<const RtlBuild& (*)()>(entry)();
  // The stimulus depends on the name, and must be that of `verify`.
  build.name = argv[2];
  const bool shipped = std::string_view(argv[4]) == "shipped";
  const BenchOptions options{.timing = timing_of({.latency_stated = shipped}, build),
                             .prompt_idle = shipped};
  for (std::uint64_t seed = 1; seed <= std::stoull(argv[3]); ++seed) {
    const SeedResult result = run_seed(build, seed, options);
    if (result.mismatch) {
      fmt::print("seed {}, stream {}\n", seed, result.mismatch->stream);
      fmt::print(stderr, "cycle {}, {}\n", result.mismatch->cycle, to_string(*result.mismatch));
      return 1;
    }
    if (const auto found = warnings(result.remarks); shipped && !found.empty()) {
      fmt::print("seed {}, {}\n", seed, found.front().summary);
      return 1;
    }
  }
  return 0;
}

int main(int argc, char* argv[]) { return sc_main(argc, argv); }
