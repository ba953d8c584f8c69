#include "sim/study/preset.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/data_files.h"
#include "sim/report/table.h"
#include "sim/study/prediction.h"
#include "sim/study/test_flags.h"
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

FittedTest read_fitted_test(const Entry& table, const std::vector<Setting>& settings) {
  std::vector<std::string> keys{"test", "sizes"};
  for (const TestFlag& flag : test_flags()) {
    if (flag.key != "size" && flag.key != "all") keys.push_back(flag.key);
  }
  table.allow_only(keys);
  const std::vector<Entry> sizes = table.at("sizes").items();
  const auto bytes = [](const Entry& size) {
    return size.reading([&] { return parse_quantity(size.scalar(), Unit::size); });
  };
  if (sizes.size() != 2 || bytes(sizes[0]) > bytes(sizes[1])) {
    throw table.error("sizes must be the smallest and the largest");
  }
  FittedTest fitted{table.at("test").scalar(), bytes(sizes[0]), bytes(sizes[1])};
  for (const Entry& flag : table.children) {
    if (find_test_flag(flag.key) != nullptr) fitted.flags.push_back({flag.key, flag.scalar()});
  }
  table.reading([&] { check_fitted_test(fitted, settings); });
  return fitted;
}

std::string inline_table(const FittedTest& fitted) {
  std::string text = fmt::format(R"({{ test = "{}", sizes = ["{}", "{}"])", fitted.name,
                                 format_quantity(fitted.smallest, Unit::size),
                                 format_quantity(fitted.largest, Unit::size));
  for (const auto& [key, value] : fitted.flags)
    text += fmt::format(", {} = {}", key, toml_string(value));
  return text + " }";
}

Preset read_preset_file(const std::filesystem::path& path, int depth) {
  const Entry root = read_toml(path);
  root.allow_only(
      {"schema", "description", "base", "prediction", "undetermined", "fitted_to", "params"});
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
  if (const Entry* undetermined = root.find("undetermined")) {
    SystemParams params;
    ParameterTable table;
    params.declare(table);
    for (const Entry& item : undetermined->items()) {
      preset.undetermined.push_back(item.reading([&] { return table.at(item.scalar()).name; }));
    }
  }
  const std::vector<Setting> of_base = preset.settings;
  std::ranges::copy(read_params(root, kMaxNodes), std::back_inserter(preset.settings));
  if (root.find("base") != nullptr && hardware_differs(of_base, preset.settings)) {
    preset.prediction = true;
    preset.fitted_to.clear();
  }
  if (const Entry* prediction = root.find("prediction")) {
    preset.prediction = prediction->reading([&] { return parse_switch(prediction->scalar()); });
  }
  if (const Entry* fitted_to = root.find("fitted_to")) {
    for (const Entry& item : fitted_to->items()) {
      preset.fitted_to.push_back(read_fitted_test(item, preset.settings));
    }
  }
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
  if (!preset.fitted_to.empty()) {
    text += "fitted_to = [\n";
    for (const FittedTest& fitted : preset.fitted_to) text += "  " + inline_table(fitted) + ",\n";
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
