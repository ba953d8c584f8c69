#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/host/cpu.h"

namespace pvrdma::sim {

/// A core for each thread at one end of a channel.
class Cores : public std::deque<Cpu> {
 public:
  Cores(Machine& machine, std::uint64_t threads) {
    while (size() < threads) emplace_back(machine);
  }
};

/// Those of both ends.
inline std::vector<const Cpu*> cores_of(const Cores& first, const Cores& second) {
  std::vector<const Cpu*> all;
  for (const Cores* cores : {&first, &second}) {
    for (const Cpu& core : *cores) all.push_back(&core);
  }
  return all;
}

}  // namespace pvrdma::sim
