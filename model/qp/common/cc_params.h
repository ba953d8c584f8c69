#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma {

enum class CcAlgorithm : std::uint8_t { none, dcqcn };

/// DCQCN's settings have the names and the defaults of NVIDIA's adapters.
struct CcParams {
  CcAlgorithm algorithm = CcAlgorithm::none;
  Time dce_tcp_rtt = kMicrosecond;
  std::uint64_t dce_tcp_g = 1019;
  std::uint64_t initial_alpha_value = 1023;
  std::uint64_t rate_to_set_on_first_cnp = 0;
  Time rate_reduce_monitor_period = 4 * kMicrosecond;
  std::uint64_t rpg_gd = 11;
  double rpg_min_dec_fac = 0.5;
  std::uint64_t rpg_min_rate = 1'000'000;
  std::uint64_t rpg_max_rate = 0;
  bool clamp_tgt_rate = false;
  bool clamp_tgt_rate_after_time_inc = true;
  Time rpg_time_reset = 300 * kMicrosecond;
  std::uint64_t rpg_byte_reset = std::uint64_t{32767} * 64;
  std::uint64_t rpg_threshold = 1;
  std::uint64_t rpg_ai_rate = 5'000'000;
  std::uint64_t rpg_hai_rate = 50'000'000;
  Time min_time_between_cnps = 4 * kMicrosecond;
  std::uint64_t cnp_dscp = 48;

  void declare(ParameterTable& table);
};

}  // namespace pvrdma
