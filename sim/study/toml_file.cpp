#include "sim/study/toml_file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "model/core/quantity.h"
#include "sim/report/json.h"
#include "sim/study/line_reader.h"

namespace pvrdma::sim {
namespace {

std::string read_limited(const std::string& path) {
  // The parser bounds the nesting of brackets but not that of dotted keys.
  constexpr std::ptrdiff_t kMostDots = 200;
  LineReader reader(path);
  std::string text;
  while (const std::optional<std::string> line = reader.next()) {
    if (std::ranges::count(*line, '.') > kMostDots) {
      throw reader.error(fmt::format("a line may have {} dots at most", kMostDots));
    }
    text += *line + "\n";
    if (text.size() > kLargestTomlFile) {
      throw reader.error(fmt::format("the file may have {} at most",
                                     format_quantity(kLargestTomlFile, Unit::size)));
    }
  }
  return text;
}

std::string scalar_text(const toml::node& node, const Entry& entry) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return fmt::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  throw entry.error(entry.key + ": a date or a time of day means nothing here");
}

Entry to_entry(const toml::node& node, std::string_view key, const std::string& path, int depth) {
  Entry entry{.key = lower_case(key),
              .origin = fmt::format("{}:{}", path, std::max(node.source().begin.line, 1U))};
  if (depth > kDeepestToml) {
    throw entry.error(fmt::format("tables and arrays may nest {} deep at most", kDeepestToml));
  }
  if (const toml::array* array = node.as_array()) {
    entry.kind = Entry::Kind::array;
    for (const toml::node& item : *array) {
      entry.children.push_back(to_entry(item, key, path, depth + 1));
    }
  } else if (const toml::table* table = node.as_table()) {
    entry.kind = Entry::Kind::table;
    std::vector<std::tuple<toml::source_position, std::string_view, const toml::node*>> members;
    for (const auto& [name, value] : *table) {
      members.emplace_back(value.source().begin, name.str(), &value);
    }
    std::ranges::sort(members, [](const auto& first, const auto& second) {
      return std::get<0>(first) < std::get<0>(second);
    });
    std::set<std::string> seen;
    for (const auto& [position, name, value] : members) {
      const Entry& child = entry.children.emplace_back(to_entry(*value, name, path, depth + 1));
      if (!seen.insert(child.key).second) {
        throw child.error(fmt::format("'{}' appears twice, in different letter case", name));
      }
    }
  } else {
    entry.text = scalar_text(node, entry);
  }
  return entry;
}

void collect_params(const Entry& table, const std::string& prefix, std::uint32_t nodes,
                    std::vector<Setting>& settings) {
  for (const Entry& entry : table.children) {
    if (entry.kind == Entry::Kind::table && !entry.children.empty()) {
      collect_params(entry, prefix + entry.key + ".", nodes, settings);
      continue;
    }
    if (entry.kind == Entry::Kind::table) continue;
    const Setting setting{prefix + entry.key, entry.scalar()};
    if (std::ranges::count(settings, setting.key, &Setting::key) != 0) {
      throw entry.error(setting.key + " is set twice");
    }
    try {
      SystemParams::from({setting}, nodes);
    } catch (const InputError& error) {
      throw entry.error(error.what());
    }
    settings.push_back(setting);
  }
}

}  // namespace

const Entry* Entry::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Entry::key);
  return found == children.end() ? nullptr : &*found;
}

const Entry& Entry::at(std::string_view name) const {
  const Entry* found = find(name);
  if (found == nullptr) throw error(fmt::format("this {} needs '{}'", key, name));
  return *found;
}

const std::string& Entry::scalar() const {
  if (kind != Kind::scalar) throw error(key + " takes a single value");
  return text;
}

std::vector<Entry> Entry::items() const {
  return kind == Kind::array ? children : std::vector<Entry>{*this};
}

void Entry::allow_only(const std::vector<std::string>& keys) const {
  if (kind != Kind::table) throw error(key + " must be a table");
  for (const Entry& child : children) {
    if (std::ranges::count(keys, child.key) == 0) {
      throw child.error(unknown_name(key + " key", child.key, keys).what());
    }
  }
}

InputError Entry::error(std::string_view cause) const {
  return InputError{fmt::format("{}: {}", origin, cause)};
}

Entry read_toml(const std::string& path) {
  const std::string text = read_limited(path);
  Entry root;
  try {
    root = to_entry(toml::parse(text), "file", path, 0);
  } catch (const toml::parse_error& error) {
    const bool in_value = std::ranges::any_of(
        std::array{"value", "boolean", "integer", "floating-point"},
        [&error](const char* word) { return error.description().find(word) != std::string::npos; });
    throw InputError(fmt::format(
        "{}:{}: {}{}", path, error.source().begin.line, error.description(),
        in_value ? R"( (words and values with units go in straight quotes, as in "64B"))" : ""));
  }
  const Entry* schema = root.find("schema");
  if (schema == nullptr) throw root.error("the file must begin with 'schema = 1'");
  if (schema->scalar() != "1") {
    throw schema->error(fmt::format("schema {} is unknown; this version reads 1", schema->text));
  }
  return root;
}

std::vector<Setting> read_params(const Entry& root, std::uint32_t nodes) {
  std::vector<Setting> settings;
  if (const Entry* params = root.find("params")) {
    if (params->kind != Entry::Kind::table) throw params->error("params must be a table");
    collect_params(*params, "", nodes, settings);
  }
  return settings;
}

// Every JSON string is a TOML basic string.
std::string toml_string(std::string_view text) { return json_string(text); }

}  // namespace pvrdma::sim
