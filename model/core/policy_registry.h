#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "model/core/congestion_control.h"
#include "model/core/policies.h"

namespace pvrdma {

// The defaults, which their users have built in for speed.
inline constexpr const char* kRoundRobin = "round_robin";
inline constexpr const char* kLeastRecentlyUsed = "lru";
// These take the `cc.` parameters, so the QP engine makes them.
inline constexpr const char* kNoControl = "none";
inline constexpr const char* kDcqcn = "dcqcn";
inline constexpr const char* kHpcc = "hpcc";

std::vector<std::string> scheduler_names();
std::vector<std::string> replacement_names();
std::vector<std::string> congestion_control_names();
/// Of all kinds, the built-in ones too.
std::size_t policies_added();
/// Throws InputError if a name has been refused.
void check_policy_names();

// Null for a default. The name is one of those above.
std::unique_ptr<SchedulerPolicy> make_scheduler(const std::string& name);
std::unique_ptr<ReplacementPolicy> make_replacement(const std::string& name, std::size_t slots);
std::unique_ptr<CongestionControl> make_congestion_control(const std::string& name,
                                                           const CongestionControl::Start& start);
CongestionControl::Needs needs_of_control(const std::string& name);

}  // namespace pvrdma
