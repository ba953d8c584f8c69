#include "sim/tools/preset_settings.h"

#include <utility>

#include "sim/report/data_files.h"
#include "sim/study/preset.h"
#include "sim/workload/scenario.h"

namespace pvrdma {
namespace {

template <typename Params>
std::vector<Setting> settings_for(const std::vector<Setting>& all, std::uint32_t node) {
  Params params;
  ParameterTable table;
  params.declare(table);
  std::vector<Setting> own;
  for (Setting& setting : sim::settings_of_node(all, node)) {
    if (table.find(setting.key) != nullptr) own.push_back(std::move(setting));
  }
  return own;
}

}  // namespace

PresetSettings::PresetSettings() : file_(std::make_shared<sim::Preset>()) {}

PresetSettings::PresetSettings(const std::string& name_or_path, const std::vector<Setting>& changes,
                               const std::string& data_folder)
    : name_(name_or_path) {
  sim::set_data_folder(data_folder);
  file_ = std::make_shared<sim::Preset>(sim::read_preset(name_or_path));
  all_ = file_->settings;
  all_.insert(all_.end(), changes.begin(), changes.end());
  // A misspelt key would otherwise just be missing from adapter() and cable().
  sim::SystemParams::from(changes, sim::kMaxNodes);
}

std::vector<Setting> PresetSettings::adapter(std::uint32_t node) const {
  return settings_for<AdapterParams>(all_, node);
}

std::vector<Setting> PresetSettings::cable(std::uint32_t node) const {
  return settings_for<sim::LinkParams>(all_, node);
}

}  // namespace pvrdma
