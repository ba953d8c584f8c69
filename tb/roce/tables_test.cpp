#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "model/roce/psn.h"
#include "model/roce/syndrome.h"

namespace pvrdma::roce {
namespace {

TEST(Psn, WrapsAt24BitsAndComparesByHalves) {
  EXPECT_EQ(Psn(0xFFFFFF) + 2, Psn(1));
  EXPECT_EQ(Psn(0).previous().value(), 0xFFFFFFU);
  EXPECT_EQ(Psn(1) - Psn(0xFFFFFE), 3);
  EXPECT_EQ(Psn(0xFFFFFE) - Psn(1), -3);
  EXPECT_EQ(Psn(0x7FFFFF) - Psn(0), 0x7FFFFF);
  EXPECT_EQ(Psn(0x800000) - Psn(0), -0x800000);
}

TEST(Psn, AMessageTakesAtLeastOne) {
  for (const std::uint32_t length : {0, 1, 1023, 1024}) EXPECT_EQ(packets_in(length, 1024), 1U);
  EXPECT_EQ(packets_in(1025, 1024), 2U);
  EXPECT_EQ(packets_in(1U << 31, 256), 1U << 23);
}

TEST(Timers, AreThoseOfInfiniBand) {
  constexpr std::array kRnrMilliseconds{
      655.36, 0.01,  0.02,  0.03,  0.04,  0.06,   0.08,   0.12,   0.16,   0.24,  0.32,
      0.48,   0.64,  0.96,  1.28,  1.92,  2.56,   3.84,   5.12,   7.68,   10.24, 15.36,
      20.48,  30.72, 40.96, 61.44, 81.92, 122.88, 163.84, 245.76, 327.68, 491.52};
  for (std::uint8_t code = 0; code < 32; ++code) {
    EXPECT_DOUBLE_EQ(static_cast<double>(rnr_wait_us(code)) / 1000, kRnrMilliseconds.at(code));
  }
  EXPECT_EQ(ack_timeout_ns(14), 67'108'864U);
  EXPECT_EQ(ack_timeout_ns(31) / 1'000'000'000, 8796U);
}

TEST(Credits, ACodeNeverPromisesMoreThanIsPosted) {
  for (std::uint8_t code = 2; code <= 30; ++code) {
    // The steps are 2, 3, 4, 6, 8, 12 and so on.
    const std::uint32_t receives = (2U + code % 2) << (code / 2 - 1);
    EXPECT_EQ(credit_code(receives), code);
    EXPECT_EQ(credit_code(receives - 1), code - 1);
  }
  EXPECT_EQ(credit_code(0), 0);
  EXPECT_EQ(credit_code(1'000'000), 30);
}

}  // namespace
}  // namespace pvrdma::roce
