#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/system/system_params.h"

namespace pvrdma::sim {

inline constexpr const char* kDefaultPreset = "pvrdma";

/// A test whose measurements a preset was fitted to.
struct FittedTest {
  std::string name;
  std::uint64_t smallest = 0;  ///< Of its sizes.
  std::uint64_t largest = 0;
  std::vector<Setting> flags;  ///< By their keys.
};

/// A named set of parameter values. In a file:
///
///     schema = 1
///     description = "..."
///     base = "connectx5"               # optional: a preset to start from
///     prediction = true                # optional: no such hardware was measured
///     undetermined = ["pcie.latency"]  # optional: the measurements could not fix these
///     fitted_to = [{ test = "write_bw", sizes = ["2B", "8MiB"], qps = 4 }]  # optional
///     [params]
///     pcie.gen = 3
struct Preset {
  std::string description;
  bool prediction = false;
  std::vector<std::string> undetermined;
  std::vector<FittedTest> fitted_to;  ///< Empty if the preset does not say.
  std::vector<Setting> settings;      ///< The base's, then its own.
  std::vector<std::string> files;     ///< What it was read from.
};

/// The presets that come with the program.
std::vector<std::string> preset_names();

/// Takes one of those names, or a path. Throws InputError.
Preset read_preset(const std::string& name_or_path);

/// A file that stands alone. `header` becomes a comment, as does each key's entry in `comments`.
std::string preset_text(const Preset& preset, const std::string& header,
                        const std::map<std::string, std::string>& comments);

/// `key` may be one node's.
bool is_undetermined(const Preset& preset, const std::string& key);
/// What to tell a user who varies undetermined parameters.
std::string undetermined_warning(const std::vector<std::string>& keys);

/// KEY, of node.N.KEY or of itself.
std::string without_node(const std::string& key);

}  // namespace pvrdma::sim
