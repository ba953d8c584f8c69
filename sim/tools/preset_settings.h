#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/core/setting.h"
#include "sim/tools/data_folder.h"

namespace pvrdma {

namespace sim {
struct Preset;
}
namespace verbs {
class Profiler;
}

/// A preset's values, as the `settings` of each kind of module.
class PresetSettings {
 public:
  /// No preset: the declared defaults.
  PresetSettings();
  /// Takes what `--preset` takes, and then `changes` as `--set` does. Throws std::runtime_error.
  explicit PresetSettings(const std::string& name_or_path, const std::vector<Setting>& changes = {},
                          const std::string& data_folder = PVRDMA_DATA_FOLDER);

  const std::vector<Setting>& cluster() const { return all_; }
  // The keys that each takes, with the node's own "node.N.KEY" among them.
  std::vector<Setting> adapter(std::uint32_t node = 0) const;
  std::vector<Setting> cable(std::uint32_t node = 0) const;

 private:
  friend class verbs::Profiler;
  std::string name_ = "none";
  std::shared_ptr<const sim::Preset> file_;
  std::vector<Setting> all_;
};

}  // namespace pvrdma
