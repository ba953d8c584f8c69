#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace pvrdma {

/// A stream of random numbers that depends on the seed and its own name alone, so that one source
/// of randomness never shifts another. It avoids the standard distributions, whose results differ
/// between libraries.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view stream) {
    std::vector<std::uint32_t> words{static_cast<std::uint32_t>(seed),
                                     static_cast<std::uint32_t>(seed >> 32)};
    for (const unsigned char letter : stream) words.push_back(letter);
    std::seed_seq sequence(words.begin(), words.end());
    engine_.seed(sequence);
  }

  std::uint64_t bits() { return engine_(); }
  /// From 0 to `bound` - 1.
  std::uint64_t below(std::uint64_t bound) { return bits() % bound; }
  /// From 0 up to, but not including, 1.
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  /// With a mean of 1.
  double exponential() { return -std::log1p(-uniform()); }
  bool chance(double probability) { return probability > 0 && uniform() < probability; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace pvrdma
