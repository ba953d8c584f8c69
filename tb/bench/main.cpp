// Runs each case in a child, then sets the best of its repetitions against the targets.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <string>
#include <systemc>

#include "tb/bench/cases.h"

namespace pvrdma::bench {
namespace {

using Best = std::map<std::string, Sample>;

double seconds_per_packet(const Sample& sample) { return sample.cpu_seconds / sample.data_packets; }
double packets_per_second(const Sample& sample) { return 1 / seconds_per_packet(sample); }
double activations_per_packet(const Sample& sample) {
  return sample.activations / sample.data_packets;
}
double peak_mebibytes(const Sample& sample) { return sample.peak_mebibytes; }

struct Target {
  enum Bound : std::uint8_t { at_least, at_most };
  const char* quantity;
  double (*of)(const Sample&);
  const char* name;
  const char* over;  ///< The case that it is divided by, if any.
  Bound bound;
  double limit;
};

constexpr auto kTargets = std::to_array<Target>({
    {"packets/s", packets_per_second, "speed/write_bw_64KiB", "speed/ns3_udp", Target::at_least,
     15},
    {"packets/s", packets_per_second, "speed/write_bw_64KiB_hollow", "speed/ns3_udp",
     Target::at_least, 22},
    {"packets/s", packets_per_second, "scale/hadoop_32", "speed/ns3_udp", Target::at_least, 3},
    {"packets/s", packets_per_second, "long/allreduce_1024", "scale/hadoop_32", Target::at_least,
     0.5},
    {"packets/s", packets_per_second, "speed/write_bw_64B", "speed/ns3_udp", Target::at_least, 9},
    {"activations/packet", activations_per_packet, "speed/write_bw_64KiB", nullptr, Target::at_most,
     6},
    {"activations/packet", activations_per_packet, "speed/write_bw_64B", nullptr, Target::at_most,
     20},
    {"CPU/packet", seconds_per_packet, "speed/write_lat_rtl", "speed/write_lat_tlm",
     Target::at_most, 2},
    {"CPU/packet", seconds_per_packet, "speed/write_lat_lockstep", "speed/write_lat_tlm",
     Target::at_most, 1.5},
    {"CPU/packet", seconds_per_packet, "scale/hollow_ring_256", "scale/hollow_ring_26",
     Target::at_most, 1.5},
    {"CPU/packet", seconds_per_packet, "scale/hollow_ring_1024", "scale/hollow_ring_26",
     Target::at_most, 2},
    {"CPU/packet", seconds_per_packet, "scale/incast_256", "scale/incast_26", Target::at_most, 1.5},
    {"CPU/packet", seconds_per_packet, "scale/qps_65000", "scale/qps_6500", Target::at_most, 1.5},
    {"CPU/packet", seconds_per_packet, "scale/operations_10M", "scale/operations_1M",
     Target::at_most, 1.5},
    {"CPU/packet", seconds_per_packet, "scale/gaps_1s", "scale/gaps_10us", Target::at_most, 1.5},
    {"peak MiB", peak_mebibytes, "scale/ring_256", nullptr, Target::at_most, 1024},
    {"peak MiB", peak_mebibytes, "scale/hollow_ring_1024", nullptr, Target::at_most, 1024},
    {"peak MiB", peak_mebibytes, "long/allreduce_1024", nullptr, Target::at_most, 2048},
    {"peak MiB", peak_mebibytes, "scale/incast_256", nullptr, Target::at_most, 1024},
    {"peak MiB", peak_mebibytes, "scale/qps_65000", nullptr, Target::at_most, 1024},
    {"peak MiB", peak_mebibytes, "scale/region_1GiB", nullptr, Target::at_most, 1024},
    {"peak MiB", peak_mebibytes, "scale/operations_10M", "scale/operations_1M", Target::at_most,
     1.05},
    {"peak MiB", peak_mebibytes, "scale/sweep_2000", "scale/sweep_20", Target::at_most, 2},
});

/// Returns whether all that were measured are met.
bool print_targets(const Best& best) {
  bool all_met = true;
  for (const Target& target : kTargets) {
    if (!best.contains(target.name) || (target.over != nullptr && !best.contains(target.over)))
      continue;
    const double value = target.of(best.at(target.name)) /
                         (target.over != nullptr ? target.of(best.at(target.over)) : 1);
    const bool met =
        target.bound == Target::at_least ? value >= target.limit : value <= target.limit;
    const std::string cases =
        target.over != nullptr ? fmt::format("{} over {}", target.name, target.over) : target.name;
    fmt::print(stderr, "{:6} {:18} {:52} {:7.2f}  (at {} {})\n", met ? "met" : "MISSED",
               target.quantity, cases, value, target.bound == Target::at_least ? "least" : "most",
               target.limit);
    all_met = all_met && met;
  }
  return all_met;
}

int repetitions_of(const Case& tested) {
  if (tested.name.starts_with("long/")) return 1;
  return tested.name.starts_with("speed/") ? 25 : 3;
}

void measure(benchmark::State& state, const Case& tested, Best& best, bool& failed) {
  for ([[maybe_unused]] const auto iteration : state) {
    const std::optional<Sample> sample = sample_in_child(tested.run);
    if (!sample) {
      failed = true;
      state.SkipWithError("the simulation failed");
      return;
    }
    state.SetIterationTime(sample->cpu_seconds);
    const bool has_packets = sample->data_packets != 0;
    state.counters["packets/CPU-s"] = has_packets ? packets_per_second(*sample) : 0;
    state.counters["activations/packet"] = has_packets ? activations_per_packet(*sample) : 0;
    state.counters["setup_s"] = sample->setup_seconds;
    state.counters["peak_MiB"] = sample->peak_mebibytes;
    Sample& kept = best.try_emplace(tested.name, *sample).first->second;
    if (sample->cpu_seconds < kept.cpu_seconds) kept = *sample;
  }
}

}  // namespace
}  // namespace pvrdma::bench

int sc_main(int argc, char* argv[]) {
  using namespace pvrdma::bench;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Best best;
  bool failed = false;
  for (const Case& tested : all_cases()) {
    benchmark::RegisterBenchmark(
        tested.name.c_str(),
        [&, tested](benchmark::State& state) { measure(state, tested, best, failed); })
        ->Iterations(1)
        ->Repetitions(repetitions_of(tested))
        ->ReportAggregatesOnly()
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return print_targets(best) && !failed ? 0 : 1;
}

int main(int argc, char* argv[]) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
