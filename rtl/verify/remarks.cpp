#include "rtl/verify/remarks.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "rtl/cosim/port_checker.h"
#include "rtl/cosim/timing.h"

namespace pvrdma::cosim {

void Remarks::add(const Remarks& other) {
  if (starved_by_arms.empty()) starved_by_arms = other.starved_by_arms;
  no_idle = no_idle || other.no_idle;
  no_wake = no_wake || other.no_wake;
  no_commit = no_commit || other.no_commit;
}

std::vector<Check> warnings(const Remarks& remarks) {
  std::vector<Check> checks;
  const auto warn = [&checks](const char* group, const char* name, std::string summary) {
    checks.push_back({.group = group,
                      .name = name,
                      .passed = true,
                      .summary = std::move(summary),
                      .warning = true});
  };
  if (!remarks.starved_by_arms.empty()) {
    warn("fairness", "arms",
         fmt::format("an unbroken stream of arms starves a {}: over {} went ahead of it",
                     remarks.starved_by_arms, kLongestWait));
  }
  if (remarks.no_idle || remarks.no_wake) {
    warn("ports", "idle",
         fmt::format("{} is never high, so timers are clocked through; left out: those of over "
                     "2^20 cycles",
                     remarks.no_idle ? "idle_o" : "wake_valid_o, while idle,"));
  }
  if (remarks.no_commit) {
    warn("ports", "commit",
         fmt::format("no commit ports; left out: starvation by arms, and {}",
                     kLeftOutWithoutCommits));
  }
  return checks;
}

}  // namespace pvrdma::cosim
