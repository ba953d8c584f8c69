#include "sim/fabric/ethernet_cable.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

struct CabledPair {
  CabledPair(const char* name, Reports& reports, const CableConfig& config)
      : cable(name, reports, config) {
    a.out.bind(cable.from_a);
    cable.to_a.bind(a.in);
    b.out.bind(cable.from_b);
    cable.to_b.bind(b.in);
  }

  EthernetCable cable;
  TestNode a{sc_core::sc_gen_unique_name("node"), 0};
  TestNode b{sc_core::sc_gen_unique_name("node"), 1};
};

TEST(EmbeddedCable, CarriesItsLineRateBothWaysAtOnce) {
  Reports reports;
  CabledPair pair("cable", reports, {{{"link.rate", "10Gbps"}, {"link.delay", "50ns"}}});
  pair.a.send(1, k100nsFrame, 3);
  pair.b.send(0, k100nsFrame, 2);
  sc_core::sc_start();
  const auto at = [](Time ns) { return testing::Field(&TestNode::Received::at, ns * kNanosecond); };
  EXPECT_THAT(pair.b.received, testing::ElementsAre(at(1050), at(2050), at(3050)));
  EXPECT_THAT(pair.a.received, testing::ElementsAre(at(1050), at(2050)));
  EXPECT_EQ(pair.b.received.back().bytes, pair.a.sent.back());
}

TEST(EmbeddedCable, ASlowEndPausesTheOtherAndLosesNothing) {
  Reports reports;
  CabledPair pair("cable", reports, {});
  pair.b.consume_time = kMicrosecond;
  pair.a.send(1, k100nsFrame, 100);
  sc_core::sc_start(20, sc_core::SC_US);
  EXPECT_LT(pair.a.offered(), 50U);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(pair.b, 0), counting_to(100));
}

TEST(EmbeddedCable, EachCableHasItsOwnFaultsAndCounters) {
  Reports reports;
  CabledPair first("first", reports, {{{"link.loss", "0.5"}}});
  CabledPair second("second", reports, {{{"link.loss", "0.5"}}});
  first.a.send(1, k100nsFrame, 100);
  second.a.send(1, k100nsFrame, 100);
  sc_core::sc_start();
  EXPECT_NE(numbers_from(first.b, 0), numbers_from(second.b, 0));
  EXPECT_EQ(reports.counters("first.a").at("link.lost"), 100 - first.b.received.size());
  EXPECT_EQ(reports.counters("first.b").at("link.lost"), 0U);
}

TEST(EmbeddedCable, TakesOnlyItsOwnKeys) {
  Reports reports;
  const auto build = [&reports] { EthernetCable("cable", reports, {{{"switch.hops", "1"}}}); };
  EXPECT_THAT(build,
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("'switch.hops'")));
}

}  // namespace
}  // namespace pvrdma::sim
