#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/slice/cq_probe.h"
#include "rtl/cosim/checker.h"
#include "waves/views.h"

namespace pvrdma::cosim {

/// Shows in the waves what the scoreboard holds: one CQ, and the beat that each output owes.
class ModelProbe {
 public:
  ModelProbe(const Scope& scope, std::uint64_t traced_cq);

  /// After an edge. The values then change together with the RTL's outputs.
  void show(const Checker& checker, Time at) const {
    if (Monitor::tracing()) show_all(checker.scoreboard(), at);
  }
  /// What a view of this failure opens on: each expected value below the RTL's.
  waves::Lead lead(const Checker& checker, const Mismatch& mismatch) const;

 private:
  void show_all(const Scoreboard& scoreboard, Time at) const;

  std::string component_;
  std::uint64_t traced_cq_;
  CqProbe cq_;
  Signal queues_waiting_;
  /// By stream: its valid, then its fields.
  std::array<std::vector<Signal>, kStreams> expected_;
};

}  // namespace pvrdma::cosim
