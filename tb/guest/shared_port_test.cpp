#include "sim/guest/shared_port.h"

#include <gtest/gtest.h>

#include <vector>

#include "tb/roce/encoded.h"

namespace pvrdma::sim::guest {
namespace {

TEST(SharedPort, SteersOnlyRoceToTheAdapter) {
  using enum roce::Encapsulation;
  for (const auto kind : {v1, ipv4, ipv6}) {
    EXPECT_TRUE(is_roce(roce::encoded({.route = {.encapsulation = kind}})));
  }
  const auto changed = [](std::size_t offset, std::uint8_t value) {
    roce::Bytes frame = roce::encoded({});
    frame.at(offset) = value;
    return frame;
  };
  EXPECT_TRUE(is_roce(changed(60, 1))) << "a bad ICRC is for the adapter to count";
  EXPECT_FALSE(is_roce(changed(13, 0x06))) << "ARP";
  EXPECT_FALSE(is_roce(changed(14 + 9, 6))) << "TCP";
  EXPECT_FALSE(is_roce(changed(14 + 7, 1))) << "a later fragment";
  EXPECT_FALSE(is_roce(changed(14 + 23, 53))) << "another port";
  const roce::Bytes whole = roce::encoded({});
  for (std::size_t size = 0; size < 42; ++size) EXPECT_FALSE(is_roce({whole.data(), size}));
}

}  // namespace
}  // namespace pvrdma::sim::guest
