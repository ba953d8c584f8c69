// The limit that a result names is held against a second run with the setting that it suggests.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

#include "model/core/random.h"
#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

/// How many times the throughput grows.
double gain_of_trying(const std::string& run, const Json& result) {
  return mpps(first_result(run + " --set " + result.at("limit").at("try").get<std::string>())) /
         mpps(result);
}

TEST(Limit, EachKindIsNamedAndItsSettingLiftsIt) {
  for (const auto& [run, resource] : {
           std::pair{"write_bw -n 200", "link.tx"},
           {"write_bw -s 64", "cpu"},
           {"read_bw -s 64 --set link.delay=1us", "device.max_rd_atomic"},
           {"read_bw -s 64 -o 2", "device.max_rd_atomic"},
           {"write_bw -s 64 -t 4", "depth"},
           {"write_bw -s 64 -q 8 --window 2 -n 200", "window"},
           {"write_bw -n 200 --set node.1.pcie.lanes=2", "pcie.upstream"},
           {"write_bw -n 200 --set qp.tx_buffer=8KiB", "qp.tx_buffer"},
           {"write_bw -s 64 --set qp.wqe_prefetch=2", "qp.wqe_prefetch"},
           {"write_bw -s 4096 --set qp.write_time=1us", "costs of one QP"},
           {"send_bw -s 64 -r 4", "receives"},
           {"atomic_bw", "atomics of one QP"},
           {"atomic_bw -q 64 -t 4 -n 50 --set qp.atomic_locks=2", "qp.atomic_unit"},
           {"write_bw -n 200 -u 6 --set link.loss=2%", "link faults"},
       }) {
    const Json result = first_result(run);
    EXPECT_EQ(result.at("limit").at("resource"), resource) << run;
    EXPECT_GT(gain_of_trying(run, result), 1.02) << run << ": " << result.at("limit");
  }
}

std::string random_run(Random& random) {
  const auto any = [&random](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random.below(choices.size())]);
  };
  const std::string test =
      any({"write_bw", "write_bw", "read_bw", "read_bw", "send_bw", "atomic_bw"});
  const std::uint64_t size = test == "atomic_bw" ? 8 : 8U << random.below(14);
  const std::uint64_t qps = 1U << (random.chance(0.4) ? 0 : random.below(7));
  const std::uint64_t depth = 1U << random.below(9);
  const std::uint64_t messages = std::min<std::uint64_t>(4000, (48 << 20) / size);
  std::string run =
      fmt::format("{} -s {} -q {} -t {} -Q {} -n {} --threads {} --preset {}", test, size, qps,
                  depth, random.chance(0.5) ? 1 : (depth + 3) / 4,
                  std::max(messages / qps, size > 4096 ? 2 * depth / qps + 8 : 2 * depth),
                  std::min<std::uint64_t>(qps, 1U << random.below(4)),
                  any({"pvrdma", "pvrdma", "connectx5", "connectx7"}));
  if (random.chance(0.15)) run += " -b";
  if (random.chance(0.15)) run += " --working_set 256MiB";
  for (std::uint64_t changes = random.below(4); changes > 0; --changes) {
    run += " --set " + any({"link.rate=25Gbps",
                            "link.rate=400Gbps",
                            "link.delay=2us",
                            "link.delay=20us",
                            "pcie.lanes=4",
                            "pcie.gen=2",
                            "pcie.latency=600ns",
                            "pcie.tags=8",
                            "pcie.posted_data=4KiB",
                            "host.post_send=400ns",
                            "host.vm_exit=1us",
                            "host.iommu=on",
                            "device.max_rd_atomic=4",
                            "qp.tx_buffer=8KiB",
                            "qp.rx_buffer=8KiB",
                            "qp.wqe_prefetch=4",
                            "qp.send_engines=1",
                            "qp.packet_interval=200ns",
                            "qp.rx_interval=150ns",
                            "qp.cache_entries=4",
                            "qp.wqe_entries=8",
                            "dma.walkers=1",
                            "dma.request_interval=60ns",
                            "slice.clock=5MHz"});
  }
  return run;
}

TEST(SlowLimit, TheSettingLiftsARandomConfigurationOrATieIsNamed) {
  Random random(1, "configurations");
  int lifted = 0;
  int tied = 0;
  std::string misses;
  constexpr int kRuns = 200;
  for (int i = 0; i < kRuns; ++i) {
    const std::string run = random_run(random);
    const Json result = first_result(run);
    const double gain = gain_of_trying(run, result);
    if (gain >= 1.02) {
      ++lifted;
    } else if (!result.at("limit").at("ties").empty()) {
      ++tied;
    } else {
      misses += fmt::format("{}: {} gave {:.3f}\n", run, result.at("limit").dump(), gain);
    }
  }
  fmt::print("{} lifted, {} tied\n{}", lifted, tied, misses);
  EXPECT_GE(lifted + tied, 0.95 * kRuns);
}

}  // namespace
}  // namespace pvrdma::sim
