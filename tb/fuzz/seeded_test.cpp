// The fuzzers' drivers on seeded random input, so that they keep working between real runs.

#include <gtest/gtest.h>

#include <vector>

#include "model/core/random.h"
#include "tb/fuzz/drivers/drivers.h"

namespace pvrdma::fuzz {
namespace {

std::vector<std::uint8_t> random_input(Random& random) {
  std::vector<std::uint8_t> input(random.below(600));
  for (std::uint8_t& byte : input) byte = static_cast<std::uint8_t>(random.bits());
  return input;
}

TEST(Fuzz, TheDeviceSurvivesRandomScripts) {
  Random random(1, "device");
  std::uint64_t completions = 0;
  for (int i = 0; i < 400; ++i) completions += drive_device(random_input(random));
  EXPECT_GT(completions, 400U);
}

TEST(Fuzz, TheDecoderSurvivesRandomFrames) {
  Random random(1, "frames");
  int decoded = 0;
  for (int i = 0; i < 5000; ++i) decoded += drive_decoder(random_input(random)) ? 1 : 0;
  EXPECT_GT(decoded, 100);
}

}  // namespace
}  // namespace pvrdma::fuzz
