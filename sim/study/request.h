#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/report/report.h"
#include "sim/study/preset.h"
#include "sim/study/trace_file.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {

/// A simulation as the user states it. Its methods throw InputError.
struct Request {
  std::string workload;  ///< A test, a scenario file, or the name of an example.
  std::string preset = kDefaultPreset;
  /// Parameters, test flags and scenario keys. The last of a key wins.
  std::vector<Setting> settings;
  std::uint64_t seed = 1;
  SliceMode slice = SliceMode::tlm;
  bool slice_stated = false;
  std::string rtl;  ///< A folder or a file list; empty for the built-in RTL.

  std::vector<std::string> plugins;
  /// In place of a workload: its command and its runner. Its other keys are among the settings.
  std::optional<Program> program;

  /// Takes "preset", "seed", "slice" and "rtl" too. RTL runs in lockstep unless a slice is stated.
  void set(const std::string& key, const std::string& value);
  bool runs_user_rtl() const { return slice != SliceMode::tlm && !rtl.empty(); }
  /// As reports have it. Nothing for the TLM slice.
  std::optional<std::string> rtl_name() const;
  /// What follows the command's name to state this again, with `more` flags.
  std::vector<std::string> arguments(const std::vector<std::string>& more = {}) const;
};

/// A request whose files have been read.
struct Job {
  Config config;
  Preset preset;
  std::vector<std::string> files;
  Report report;  ///< All but the outcome.

  Report report_of(Outcome outcome) const;
};

/// Throws InputError if the request cannot be simulated.
Job prepare(const Request& request, TraceCache* traces = nullptr);

/// Splits KEY=VALUE. Throws InputError.
Setting parse_setting(std::string_view text);

}  // namespace pvrdma::sim
