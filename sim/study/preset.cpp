#include "sim/study/preset.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/data_files.h"
#include "sim/report/table.h"
#include "sim/study/toml_file.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {
namespace {

constexpr int kLongestBaseChain = 8;

std::filesystem::path find_preset(const std::string& name, const std::filesystem::path& folder) {
  const std::vector<std::string> names = preset_names();
  if (std::ranges::count(names, lower_case(name)) != 0) {
    return data_folder() / "presets" / (lower_case(name) + ".toml");
  }
  std::error_code ignored;
  if (name.find_first_of("/.") != std::string::npos || exists(folder / name, ignored)) {
    return folder / name;
  }
  throw unknown_name("preset", name, names);
}

Preset read_preset_file(const std::filesystem::path& path, int depth) {
  const Entry root = read_toml(path);
  root.allow_only({"schema", "description", "base", "prediction", "undetermined", "params"});
  Preset preset;
  if (const Entry* base = root.find("base")) {
    if (depth == kLongestBaseChain) {
      throw base->error(fmt::format("a chain of bases may be {} long at most", kLongestBaseChain));
    }
    const auto locate = [&] { return find_preset(base->scalar(), path.parent_path()); };
    preset = read_preset_file(base->reading(locate), depth + 1);
  }
  preset.files.push_back(path);
  if (const Entry* description = root.find("description")) {
    preset.description = description->scalar();
  }
  if (const Entry* prediction = root.find("prediction")) {
    preset.prediction = prediction->reading([&] { return parse_switch(prediction->scalar()); });
  }
  if (const Entry* undetermined = root.find("undetermined")) {
    SystemParams params;
    ParameterTable table;
    params.declare(table);
    for (const Entry& item : undetermined->items()) {
      preset.undetermined.push_back(item.reading([&] { return table.at(item.scalar()).name; }));
    }
  }
  std::ranges::copy(read_params(root, kMaxNodes), std::back_inserter(preset.settings));
  return preset;
}

std::string toml_comment(const std::string& text) {
  std::string comment = "# ";
  for (const char letter : printable(text)) {
    comment += letter == '\n' ? "\n# " : std::string(1, letter);
  }
  return comment;
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(data_folder() / "presets")) {
    if (file.path().extension() == ".toml") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

Preset read_preset(const std::string& name_or_path) {
  return read_preset_file(find_preset(name_or_path, ""), 0);
}

std::string preset_text(const Preset& preset, const std::string& header,
                        const std::map<std::string, std::string>& comments) {
  std::string text = fmt::format("{}\nschema = 1\ndescription = {}\n", toml_comment(header),
                                 toml_string(preset.description));
  if (preset.prediction) text += "prediction = true\n";
  if (!preset.undetermined.empty()) {
    text += "undetermined = [\n";
    for (const std::string& key : preset.undetermined) text += "  " + toml_string(key) + ",\n";
    text += "]\n";
  }
  text += "\n[params]\n";
  std::map<std::string, std::string> values;
  for (const Setting& setting : preset.settings) values[setting.key] = setting.value;
  for (const auto& [key, value] : values) {
    const std::string line = fmt::format("{} = {}", key, toml_string(value));
    const auto comment = comments.find(key);
    text += comment == comments.end()
                ? line + "\n"
                : fmt::format("{:<38} {}\n", line, toml_comment(comment->second));
  }
  return text;
}

bool is_undetermined(const Preset& preset, const std::string& key) {
  return std::ranges::count(preset.undetermined, without_node(key)) != 0;
}

std::string undetermined_warning(const std::vector<std::string>& keys) {
  return fmt::format(
      "the measurements behind the preset do not determine {}; an equally good fit could show "
      "other effects",
      fmt::join(keys, ", "));
}

std::string without_node(const std::string& key) {
  constexpr std::string_view kPrefix = "node.";
  return key.starts_with(kPrefix) ? key.substr(key.find('.', kPrefix.size()) + 1) : key;
}

}  // namespace pvrdma::sim
