#include "tb/bench/cases.h"

#include <fmt/format.h>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "model/core/monitor.h"
#include "posix/subprocess.h"
#include "posix/temporary.h"
#include "sim/report/data_files.h"
#include "sim/study/request.h"

namespace pvrdma::bench {
namespace {

using sim::Config;
using sim::SliceMode;

struct FirstFrame : Observer {
  void on_frame(std::span<const std::uint8_t> /*bytes*/, Time /*at*/) override {
    if (seen_at == 0) seen_at = cpu_seconds();
  }
  double seen_at = 0;
};

Sample sample_of(const Config& config) {
  FirstFrame first;
  const auto attach = [&first](Monitor& monitor) { monitor.subscribe(first, Monitor::kFrames); };
  // A longer run is in its steady state by then.
  constexpr double kLongestSeconds = 60;
  const auto goes_on = [&first](const sim::Progress&) {
    return first.seen_at == 0 || cpu_seconds() < first.seen_at + kLongestSeconds;
  };
  const sim::Outcome outcome = sim::simulate(config, {.attach = attach, .progress = goes_on});
  const double end = cpu_seconds();
  if (outcome.failure && outcome.failure->kind != "interrupted")
    throw std::runtime_error(outcome.failure->message);
  Sample sample{.cpu_seconds = end - first.seen_at,
                .setup_seconds = first.seen_at,
                .activations = static_cast<double>(outcome.activations)};
  for (const auto& [name, counters] : outcome.components) {
    if (counters.contains("roce.tx_data_packets"))
      sample.data_packets += static_cast<double>(counters.at("roce.tx_data_packets"));
  }
  return sample;
}

Config test(const char* name, std::uint64_t size, std::uint64_t iterations,
            SliceMode slice = SliceMode::tlm) {
  return {.workload =
              sim::TestSpec{.name = name, .sizes = {size}, .iterations = iterations, .mtu = 4096},
          .slice = slice};
}

sim::Flow writes(std::uint64_t size, std::uint64_t count) {
  return {.name = "writes", .sizes = {{size, size}}, .count = count, .depth = 4};
}

/// Each host writes to the next, through one switch.
Config ring_of(std::uint32_t hosts) {
  sim::Scenario scenario{.nodes = hosts};
  for (std::uint32_t host = 0; host < hosts; ++host) {
    sim::Flow& flow = scenario.flows.emplace_back(writes(65536, 102'400 / hosts));
    flow.name = fmt::format("from {}", host);
    flow.src = host;
    flow.dst = (host + 1) % hosts;
  }
  return {.workload = scenario, .settings = {{"switch.hops", "1"}}};
}

Config without_payload(Config config) {
  config.settings.push_back({"sim.payload", "off"});
  return config;
}

/// A scenario of this folder, with the default preset.
Sample sample_of_file(const std::string& name) {
  sim::set_data_folder(std::filesystem::path(PVRDMA_SIM_BINARY).parent_path() /
                       "../share/pvrdma-sim");
  return sample_of(sim::prepare({.workload = PVRDMA_SOURCE_DIR "/tb/bench/" + name}).config);
}

/// Every other host writes to the first.
Config incast_of(std::uint32_t hosts) {
  Config config = ring_of(hosts);
  std::vector<sim::Flow>& flows = std::get<sim::Scenario>(config.workload).flows;
  flows.erase(flows.begin());
  for (sim::Flow& flow : flows) flow.dst = 0;
  return config;
}

Config with_qps(std::uint64_t qps) {
  sim::Flow flow = writes(64, 650'000);
  flow.qps = qps;
  flow.depth = 1;
  return {.workload = sim::Scenario{.flows = {flow}}, .settings = {{"device.max_qp", "65535"}}};
}

Config with_region(std::uint64_t bytes) {
  sim::Flow flow = writes(65536, 2 * bytes / 65536);
  flow.shape.working_set = bytes;
  return {.workload = sim::Scenario{.flows = {flow}}};
}

/// Requests with `gap` seconds between them on average.
Config with_idle_gaps(double gap) {
  sim::Flow flow = writes(64, 100'000);
  flow.rate = 1 / gap;
  return {.workload = sim::Scenario{.flows = {flow}}};
}

/// The program's own sweep over seeds, with every output. Its time is wall time.
Sample sweep_of(std::size_t points) {
  std::vector<int> seeds(points);
  std::iota(seeds.begin(), seeds.end(), 1);
  const posix::TemporaryFolder folder;
  const auto start = std::chrono::steady_clock::now();
  const posix::Captured sweep =
      posix::capture({PVRDMA_SIM_BINARY, "sweep", "write_lat", "-n", "5", "--vary",
                      fmt::format("seed={}", fmt::join(seeds, ",")), "--out", folder.path()},
                     posix::Stderr::apart);
  if (!sweep.succeeded) throw std::runtime_error(sweep.err);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {.cpu_seconds = taken.count()};
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> cases;
#ifdef PVRDMA_HAS_NS3
  cases.push_back({"speed/ns3_udp", ns3_baseline});
#endif
  const auto add = [&cases](const char* name, Config config) {
    cases.push_back({name, [config = std::move(config)] { return sample_of(config); }});
  };
  add("speed/write_bw_64KiB", test("write_bw", 65536, 12'500));
  add("speed/write_bw_64KiB_hollow", without_payload(test("write_bw", 65536, 12'500)));
  add("speed/write_bw_64B", test("write_bw", 64, 125'000));
  add("speed/write_lat_tlm", test("write_lat", 64, 25'000));
  add("speed/write_lat_rtl", test("write_lat", 64, 25'000, SliceMode::rtl));
  add("speed/write_lat_lockstep", test("write_lat", 64, 25'000, SliceMode::lockstep));
  add("scale/ring_26", ring_of(26));
  add("scale/ring_256", ring_of(256));
  add("scale/hollow_ring_26", without_payload(ring_of(26)));
  add("scale/hollow_ring_256", without_payload(ring_of(256)));
  add("scale/hollow_ring_1024", without_payload(ring_of(1024)));
  cases.push_back({"scale/hadoop_32", [] { return sample_of_file("hadoop.toml"); }});
  cases.push_back({"long/allreduce_1024", [] { return sample_of_file("allreduce.toml"); }});
  add("scale/incast_26", incast_of(26));
  add("scale/incast_256", incast_of(256));
  add("scale/qps_6500", with_qps(6500));
  add("scale/qps_65000", with_qps(65000));
  add("scale/region_1GiB", with_region(1 << 30));
  add("scale/operations_1M", test("write_bw", 64, 1'000'000));
  add("scale/operations_10M", test("write_bw", 64, 10'000'000));
  add("scale/gaps_10us", with_idle_gaps(1e-5));
  add("scale/gaps_1s", with_idle_gaps(1));
  for (const std::size_t points : {20, 2000}) {
    cases.push_back({fmt::format("scale/sweep_{}", points), [points] { return sweep_of(points); }});
  }
  return cases;
}

}  // namespace pvrdma::bench
