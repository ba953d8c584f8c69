#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/setting.h"
#include "sim/tools/data_folder.h"

namespace pvrdma {

/// A preset's values, as the `settings` of each kind of module.
class PresetSettings {
 public:
  /// No preset: the declared defaults.
  PresetSettings() = default;
  /// Takes what `--preset` takes, and then `changes` as `--set` does. Throws std::runtime_error.
  explicit PresetSettings(const std::string& name_or_path, const std::vector<Setting>& changes = {},
                          const std::string& data_folder = PVRDMA_DATA_FOLDER);

  const std::vector<Setting>& cluster() const { return all_; }
  // The keys that each takes, with the node's own "node.N.KEY" among them.
  std::vector<Setting> adapter(std::uint32_t node = 0) const;
  std::vector<Setting> cable(std::uint32_t node = 0) const;

  const std::string& name() const { return name_; }
  /// Whether it describes hardware that nobody has measured.
  bool is_prediction() const { return prediction_; }

 private:
  std::string name_ = "none";
  bool prediction_ = false;
  std::vector<Setting> all_;
};

}  // namespace pvrdma
