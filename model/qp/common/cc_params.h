#pragma once

#include <cstdint>
#include <string>

#include "model/core/parameters.h"
#include "model/core/policy_registry.h"
#include "model/core/time.h"

namespace pvrdma {

/// DCQCN's settings have the names and the defaults of NVIDIA's adapters, and HPCC's the values
/// of its authors for 100 Gb/s.
struct CcParams {
  std::string algorithm = kNoControl;
  Time base_round_trip = 0;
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
  double hpcc_eta = 0.95;
  std::uint64_t hpcc_max_stage = 0;
  std::uint64_t hpcc_ai_rate = 40'000'000;
  std::uint64_t hpcc_min_rate = 1'000'000'000;

  void declare(ParameterTable& table);
};

}  // namespace pvrdma
