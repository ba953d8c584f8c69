#include "rtl/cosim/checker.h"

namespace pvrdma::cosim {

Checker::Checker(const RtlBuild& build, const Moderation& moderation, Timing timing)
    : absent_(!build.ports.commit),
      scoreboard_(build.limits, moderation, timing),
      ports_(build.limits, moderation) {}

// Ports that are tied low look like real ones until a commit is missed, so both checkers watch
// until the first. If it comes after all, the scoreboard's mismatch stands.
void Checker::observe(const Pins& pins) {
  committed_ =
      committed_ || pins.doorbell_step != DoorbellStep::none || pins.cq_step != CqStep::none;
  if (!absent_) scoreboard_.observe(pins);
  if (!committed_) ports_.observe(pins);
}

void Checker::observe_sleep(Cycle until) {
  if (!absent_) scoreboard_.observe_sleep(until);
  if (!committed_) ports_.observe_sleep(until);
}

void Checker::reset() {
  scoreboard_.reset();
  ports_.reset();
}

}  // namespace pvrdma::cosim
