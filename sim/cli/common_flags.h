#pragma once

// Flags that several commands share.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/cli/flags.h"
#include "sim/study/children.h"
#include "sim/study/request.h"
#include "waves/wave_options.h"

namespace pvrdma::sim {

/// What to simulate. A command declares the parts that it takes.
class RequestFlags {
 public:
  /// WORKLOAD and perftest's flags.
  void declare_workload(Flags& flags);
  /// `-- COMMAND` and the flags for it.
  void declare_program(Flags& flags);
  void declare_workload_or_program(Flags& flags);
  /// --preset and --set.
  void declare_parameters(Flags& flags);
  /// --slice, --rtl and --seed.
  void declare_simulation(Flags& flags);
  /// --rtl alone.
  void declare_rtl(Flags& flags);

  /// These throw InputError.
  Request request() const;
  /// For a command without a workload: the preset's settings, then those of --set, all checked.
  std::vector<Setting> settings(std::uint32_t nodes) const;

 private:
  void declare_test(Flags& flags, bool is_required);
  void declare_program_keys(Flags& flags);

  Request request_;
  std::vector<std::string> command_;
  bool needs_work_ = false;
  std::vector<std::string> assignments_;
};

/// --vcd and its companions.
class WaveFlags {
 public:
  void declare(Flags& flags);
  /// Nothing without --vcd. Throws InputError.
  std::optional<waves::WaveOptions> options() const;

 private:
  waves::WaveOptions options_;
};

inline constexpr std::uint64_t kMostParallel = 512;

/// -j, --time-limit and --memory-limit.
void declare_limits(Flags& flags, ChildLimits& limits);

}  // namespace pvrdma::sim
