#include "model/qp/common/cc_params.h"

namespace pvrdma {

void CcParams::declare(ParameterTable& table) {
  const auto rate = [&table](const char* name, std::uint64_t& field, std::uint64_t least,
                             const char* meaning) {
    table.quantity(name, field, Unit::bit_rate, {least, 10'000'000'000'000}, meaning);
  };
  const auto period = [&table](const char* name, Time& field, const char* meaning) {
    table.quantity(name, field, Unit::time, {100 * kNanosecond, kSecond}, meaning);
  };
  table.choice("cc.algorithm", algorithm, congestion_control_names(),
               "Congestion control of RC QPs");
  table.quantity("cc.base_round_trip", base_round_trip, Unit::time, {0, 10 * kSecond},
                 "From a packet's launch to its ACK on the longest idle path; 0 works it out");
  period("cc.dce_tcp_rtt", dce_tcp_rtt, "How often DCQCN updates alpha");
  table.quantity("cc.dce_tcp_g", dce_tcp_g, Unit::count, {0, 1023},
                 "What an update keeps of alpha, in 1024ths");
  table.quantity("cc.initial_alpha_value", initial_alpha_value, Unit::count, {0, 1024},
                 "Alpha at a QP's first CNP, in 1024ths");
  rate("cc.rate_to_set_on_first_cnp", rate_to_set_on_first_cnp, 0,
       "A QP's rate at its first CNP; 0 leaves it");
  period("cc.rate_reduce_monitor_period", rate_reduce_monitor_period,
         "There is at most one cut in this time");
  table.quantity("cc.rpg_gd", rpg_gd, Unit::count, {1, 15},
                 "A cut takes off alpha, in 1024ths, over 2 to this power");
  table.fraction("cc.rpg_min_dec_fac", rpg_min_dec_fac, 1, "The least that one cut leaves");
  rate("cc.rpg_min_rate", rpg_min_rate, 1'000'000, "No cut goes below this rate");
  rate("cc.rpg_max_rate", rpg_max_rate, 0, "No increase goes above this rate; 0 is the port's");
  table.toggle("cc.clamp_tgt_rate", clamp_tgt_rate, "Every cut sets the target to the rate");
  table.toggle("cc.clamp_tgt_rate_after_time_inc", clamp_tgt_rate_after_time_inc,
               "So does the first cut after an increase by the timer, as after one by bytes");
  period("cc.rpg_time_reset", rpg_time_reset, "Time between increases");
  table.quantity("cc.rpg_byte_reset", rpg_byte_reset, Unit::size, {0, 1 << 30},
                 "Bytes sent between increases; 0 leaves only the timer");
  table.quantity("cc.rpg_threshold", rpg_threshold, Unit::count, {0, 31},
                 "Increases after a cut that leave the target as it is");
  rate("cc.rpg_ai_rate", rpg_ai_rate, 1'000'000, "The additive step of the target");
  rate("cc.rpg_hai_rate", rpg_hai_rate, 1'000'000, "Its step once both counts are past that");
  table.quantity("cc.min_time_between_cnps", min_time_between_cnps, Unit::time, {0, kSecond},
                 "For one QP, at the receiver");
  table.quantity("cc.cnp_dscp", cnp_dscp, Unit::count, {0, 63}, "The DSCP of CNPs");
  table.fraction("cc.hpcc_eta", hpcc_eta, 1, "The use of a link that HPCC aims at");
  table.quantity("cc.hpcc_max_stage", hpcc_max_stage, Unit::count, {0, 1000},
                 "Round trips of additive increase before it multiplies");
  rate("cc.hpcc_ai_rate", hpcc_ai_rate, 1'000'000, "Its additive step");
  rate("cc.hpcc_min_rate", hpcc_min_rate, 1'000'000, "Its least rate");
}

}  // namespace pvrdma
