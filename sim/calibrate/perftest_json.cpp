#include "sim/calibrate/perftest_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace pvrdma::sim {
namespace {

/// With as many decimals as perftest gives it, which say how far it can be trusted.
std::string json_line(const std::string& key, const nlohmann::json& value) {
  if (!value.is_primitive()) return "";
  if (!value.is_number_float()) return fmt::format("{}: {}", key, value.dump());
  const double number = value.get<double>();
  return fmt::format("{}: {:.{}f}", key, number, key == "MsgRate" || number < 0.1 ? 6 : 2);
}

void add_json_lines(const nlohmann::json& object, const char* first,
                    std::vector<std::string>& lines) {
  lines.push_back(json_line(first, object.at(first)));
  for (const auto& item : object.items()) {
    if (item.key() != first) lines.push_back(json_line(item.key(), item.value()));
  }
  lines.emplace_back("}");
}

bool has_member(const nlohmann::json& run, const char* object, const char* key) {
  return run.contains(object) && run.at(object).contains(key);
}

}  // namespace

std::vector<std::string> in_perftests_order(const std::string& text) {
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  std::vector<std::string> lines;
  const auto add = [&lines](const nlohmann::json& run) {
    if (!has_member(run, "test_info", "test") || !has_member(run, "results", "MsgSize"))
      return false;
    add_json_lines(run.at("test_info"), "test", lines);
    add_json_lines(run.at("results"), "MsgSize", lines);
    return true;
  };
  if (json.is_array() ? std::all_of(json.begin(), json.end(), add) : add(json)) return lines;
  return {};
}

}  // namespace pvrdma::sim
