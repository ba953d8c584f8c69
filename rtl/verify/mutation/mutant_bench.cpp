// Usage: pvrdma-mutant-bench LIBRARY NAME SEEDS. Runs the bench of `verify` on RTL that is loaded
// from a library, so that a mutant costs one small compilation and no link of the simulator.

#include <dlfcn.h>
#include <fmt/core.h>
#include <sysc/kernel/sc_externs.h>

#include <cstdint>
#include <string>

#include "rtl/verify/bench.h"

int sc_main(int argc, char* argv[]) {
  using pvrdma::cosim::RtlBuild;
  void* library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  void* entry = library != nullptr ? dlsym(library, "mutant_rtl") : nullptr;
  if (entry == nullptr) {
    fmt::print(stderr, "{}\n", argc == 4 ? dlerror() : "usage: LIBRARY NAME SEEDS");
    return 2;
  }
  RtlBuild build = reinterpret_cast<const RtlBuild& (*)()>(entry)();
  // The stimulus depends on the name, and must be that of `verify`.
  build.name = argv[2];
  for (std::uint64_t seed = 1; seed <= std::stoull(argv[3]); ++seed) {
    if (const auto mismatch = run_seed(build, seed, {}).mismatch) {
      fmt::print("seed {}, stream {}\n", seed, mismatch->stream);
      return 1;
    }
  }
  return 0;
}

int main(int argc, char* argv[]) { return sc_main(argc, argv); }
