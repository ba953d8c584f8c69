#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/measure/result.h"
#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// The fewest requests that can touch all of a working set, or fill the translation caches with it.
std::uint64_t requests_to_warm(const Channel& channel, const SystemParams& params);

/// Finds results that may mislead, as when their run was too short. Each kind gets one warning,
/// however many results there are.
class Doubts {
 public:
  explicit Doubts(const SystemParams& params) : params_(params) {}

  /// `warmup` counts requests over all QPs.
  void add(const Result& result, const Channel& channel, std::uint64_t warmup);
  void warn(std::vector<std::string>& warnings) const;

 private:
  struct Doubt {
    std::string first;
    std::size_t results = 0;
  };

  bool has_random_tail(const Result& result, const Channel& channel) const;

  const SystemParams& params_;
  Doubt cold_;
  Doubt thin_;
  Doubt uncontrolled_;
};

}  // namespace pvrdma::sim
