// What must hold between the figures of one result, over random tests and scenarios.
// PVRDMA_SEEDS=N in the environment tries the first N seeds.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "model/core/random.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

/// One kind of request, which may run as a test or as a flow.
struct RandomCase {
  explicit RandomCase(std::uint64_t seed) : random(seed, "window") {
    if (random.chance(0.25)) {
      verb = Verb::send;
      transport = Transport::ud;
      size = std::min(size, mtu);
      if (!has_bystander && random.chance(0.5))
        settings.push_back({pick({"link.loss", "link.corruption"}), "2%"});
    }
    if (verb == Verb::fetch_add) size = 8;
    settings.push_back({"link.rate", fmt::format("{}Gbps", gbps)});
    settings.push_back({"switch.hops", has_bystander ? "1" : pick({"0", "1", "3"})});
    settings.push_back({"pcie.gen", pick({"3", "4", "5"})});
    settings.push_back({"link.delay", pick({"10ns", "2us"})});
    settings.push_back({"host.vm_exit", pick({"0ns", "0ns", "2us"})});
    settings.push_back({"host.doorbell", pick({"30ns", "30ns", "30ns", "700us"})});
    settings.push_back({pick({"option.doorbell_index", "option.cqe_valid_bit"}), "on"});
  }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random.below(choices.size())];
  }

  Config config(std::uint64_t warmup) const {
    if (is_flow) {
      Scenario scenario{.flows = {{.name = "flow",
                                   .verb = verb,
                                   .transport = transport,
                                   .sizes = {{size, size}},
                                   .count = per_qp * qps,
                                   .warmup = warmup * qps,
                                   .qps = qps,
                                   .depth = depth,
                                   .events = events,
                                   .mtu = mtu}}};
      if (is_open_loop) scenario.flows[0].rate = 1e6;
      if (has_bystander) {
        scenario.nodes = 4;
        scenario.flows.push_back({.name = "bystander", .src = 2, .dst = 3, .count = 100});
      }
      return {scenario, settings};
    }
    const std::array names{"send_bw", "write_bw", "read_bw", "atomic_bw"};
    return {TestSpec{.name = names.at(static_cast<std::size_t>(verb)),
                     .sizes = {size},
                     .iterations = per_qp,
                     .transport = transport,
                     .mtu = mtu,
                     .qps = qps,
                     .tx_depth = depth,
                     .post_list = post_list,
                     .cq_mod = 1,
                     .warmup = warmup},
            settings};
  }
  std::string describe() const {
    std::string text =
        fmt::format("{} of {}{}: size {}, MTU {}, {} QPs, depth {}, list {}, {} each{}{}",
                    is_flow ? "flow" : "test", is_datagram() ? "UD " : "",
                    verb_names().at(static_cast<std::size_t>(verb)), size, mtu, qps, depth,
                    post_list, per_qp, is_open_loop ? ", open loop" : "", events ? ", events" : "");
    for (const Setting& setting : settings) text += " " + setting.key + "=" + setting.value;
    return text;
  }
  bool is_datagram() const { return transport == Transport::ud; }
  bool fetches() const { return verb == Verb::read || verb == Verb::fetch_add; }

  Random random;
  bool is_flow = random.chance(0.5);
  bool is_open_loop = is_flow && random.chance(0.3);
  bool has_bystander = is_flow && random.chance(0.3);
  bool events = is_flow && random.chance(0.2);
  Verb verb = pick({Verb::send, Verb::write, Verb::read, Verb::fetch_add});
  Transport transport = Transport::rc;
  std::uint64_t size = 4 * (1 + random.below(pick({16U, 1024U, 8192U})));
  std::uint64_t mtu = pick({1024U, 4096U});
  std::uint64_t qps = pick({1U, 1U, 3U, 16U});
  std::uint64_t depth = pick({1U, 4U, 16U, 64U});
  std::uint64_t post_list = is_flow || depth == 1 ? 1 : pick({1U, 4U});
  std::uint64_t per_qp = 4 * (1 + random.below(40) + 400 / qps);
  std::uint64_t gbps = pick({10U, 100U, 400U});
  Settings settings;
};

double counted(const Result& result, const std::string& name) {
  const auto found = result.counters.find(name);
  return found == result.counters.end() ? 0 : static_cast<double>(found->second);
}

double drops_in(const Result& result) {
  double drops = 0;
  for (const char* name :
       {"link.lost", "link.rx_dropped", "switch.dropped", "qp.rx_dropped", "roce.datagrams_dropped",
        "diagnostic.bad_icrc", "diagnostic.bad_frame"}) {
    drops += counted(result, name);
  }
  return drops;
}

double utilisation(const Result& result, std::uint32_t node, const std::string& name) {
  for (const ResourceUse& use : result.resources) {
    if (use.component == fmt::format("node.{}", node) && use.name == name) return use.utilisation;
  }
  return 0;
}

void check_loss(const RandomCase& drawn, const Result& result) {
  EXPECT_EQ(result.completed + result.lost, drawn.per_qp * drawn.qps);
  EXPECT_EQ(result.lost, drops_in(result));
  EXPECT_EQ(result.verified_bytes, result.completed * drawn.size);
}

void check_bytes(const RandomCase& drawn, const Result& result) {
  const auto size = static_cast<double>(drawn.size);
  const auto sent = static_cast<double>(result.iterations);
  const double delivered = result.bandwidth_gbps.value() * result.duration_ns / 8;
  EXPECT_NEAR(delivered, static_cast<double>(result.completed) * size, 1);
  if (drawn.verb == Verb::fetch_add) return;

  // RoCE v2 puts 82 bytes around a packet, and at most 16 more of its own.
  const double packets = sent * std::ceil(size / static_cast<double>(drawn.mtu));
  const double carried = utilisation(result, drawn.fetches() ? 1 : 0, "link.tx") *
                         result.duration_ns * static_cast<double>(drawn.gbps) / 8;
  const double resent = counted(result, "roce.retransmits");
  const auto largest = static_cast<double>(std::min(drawn.size, drawn.mtu));
  EXPECT_GE(carried, 0.999 * (sent * size + 82 * (packets + resent)));
  EXPECT_LE(carried, 1.001 * (sent * size + 98 * packets + (98 + largest) * resent));
  if (resent != 0) return;
  const auto read = std::ranges::find(result.pcie, "read.payload", &PcieUse::name);
  EXPECT_EQ(read == result.pcie.end() ? 0 : read->bytes, size);
}

// Little's law. A datagram leaves its queue before it arrives, so no depth bounds those in flight,
// and an open loop's backlog has no bound either.
void check_in_flight(const RandomCase& drawn, const Result& result) {
  if (drawn.is_datagram() || drawn.is_open_loop) return;
  const double in_flight = mean_ns(result) * result.rate_mpps.value() / 1000;
  const auto slots = static_cast<double>(drawn.qps * drawn.depth);
  EXPECT_LE(in_flight, 1.001 * slots);
  if (drawn.post_list > 1 || drawn.qps > 1 || drawn.events) return;
  // A slot stands empty only while the core works, and at the end while the queue drains.
  const double draining = slots / static_cast<double>(result.completed);
  EXPECT_GE(in_flight, 0.999 * slots * (1 - draining - utilisation(result, 0, "cpu")));
}

// Not every run is steady. A longer warm-up draws other losses and arrivals, and a thread that is
// woken by events has two rhythms, between which its CQ's first wrap can move it.
void check_warmup(const RandomCase& drawn, const Result& result, const Result& after_more) {
  if (drawn.is_open_loop || drawn.events || result.lost + after_more.lost != 0) return;
  EXPECT_NEAR(after_more.bandwidth_gbps.value() / result.bandwidth_gbps.value(), 1, 0.02);
  EXPECT_NEAR(mean_ns(after_more) / mean_ns(result), 1, 0.02);
}

TEST(WindowProperty, TheFiguresOfAResultDescribeTheSameRequests) {
  const char* asked = std::getenv("PVRDMA_SEEDS");
  for (std::uint64_t seed = 1; seed <= (asked != nullptr ? std::stoull(asked) : 12); ++seed) {
    RandomCase drawn(seed);
    SCOPED_TRACE(fmt::format("seed {}, {}", seed, drawn.describe()));
    // Eight requests on each QP touch every buffer.
    const std::vector<Outcome> outcomes =
        simulate_all({drawn.config(8), drawn.config(8 + 4 * (1 + drawn.random.below(50)))});
    for (const Outcome& outcome : outcomes) {
      ASSERT_EQ(failure_of(outcome), "");
      check_loss(drawn, outcome.results.at(0));
      check_bytes(drawn, outcome.results.at(0));
      check_in_flight(drawn, outcome.results.at(0));
    }
    check_warmup(drawn, outcomes[0].results[0], outcomes[1].results[0]);
  }
}

}  // namespace
}  // namespace pvrdma::sim
