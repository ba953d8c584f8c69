#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "model/core/policies.h"

namespace pvrdma {

// The defaults, which their users have built in for speed.
inline constexpr const char* kRoundRobin = "round_robin";
inline constexpr const char* kLeastRecentlyUsed = "lru";

std::vector<std::string> scheduler_names();
std::vector<std::string> replacement_names();
/// How many add_scheduler() and add_replacement() have added, the built-in ones too.
std::size_t policies_added();
/// Throws InputError if either has refused a name.
void check_policy_names();

// Null for a default. The name is one of those above.
std::unique_ptr<SchedulerPolicy> make_scheduler(const std::string& name);
std::unique_ptr<ReplacementPolicy> make_replacement(const std::string& name, std::size_t slots);

}  // namespace pvrdma
