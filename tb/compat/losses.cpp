#include "tb/compat/losses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tb/cli/csv_cells.h"

namespace pvrdma::sim {
namespace {

using Facts = std::set<std::string>;

/// The columns that say what a row is about.
constexpr std::array kDescribing{"test",       "flow",     "src",    "dst",   "bytes",
                                 "status",     "name",     "key",    "value", "unit",
                                 "changed_to", "measured", "preset", "role"};

/// The items of an array are pooled, since how many there are depends on the figures.
void add_json_facts(const nlohmann::json& json, const std::string& path, Facts& facts) {
  facts.insert(path);
  if (!json.is_null()) facts.insert(fmt::format("{}: {}", path, json.type_name()));
  if (!json.is_structured()) {
    if (path.find(".workload.") != std::string::npos) facts.insert(path + " = " + json.dump());
    return;
  }
  for (const auto& item : json.items()) {
    add_json_facts(item.value(), json.is_array() ? path + "[]" : path + "." + item.key(), facts);
  }
}

/// A test lowers its depths to the iterations of a QP, as perftest does. The first release did not.
void lower_depths(nlohmann::json& result) {
  nlohmann::json& workload = result.at("workload");
  if (!workload.contains("bidirectional")) return;
  const int qps = workload.at("qps").get<int>() * (workload["bidirectional"] == true ? 2 : 1);
  for (const char* key : {"tx_depth", "rx_depth"}) {
    workload.at(key) =
        std::min(workload.at(key).get<int>(), result.at("iterations").get<int>() / qps);
  }
}

Facts json_facts(const std::string& text) {
  nlohmann::json json = nlohmann::json::parse(text);
  if (json.contains("results")) std::ranges::for_each(json["results"], lower_depths);
  Facts facts;
  add_json_facts(json, "", facts);
  return facts;
}

std::vector<std::string> header_of(const std::string& text) {
  return csv_cells(text.substr(0, text.find('\n')));
}

/// Rows are told apart by those of the describing columns that the release had.
Facts csv_facts(const std::string& text, const std::vector<std::string>& released_header) {
  const std::vector<std::string> header = header_of(text);
  Facts facts;
  for (const std::string& column : header) facts.insert("column " + column);
  std::istringstream lines(text.substr(text.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> cells = csv_cells(line);
    std::string row = "row";
    for (const char* column : kDescribing) {
      const auto found = std::ranges::find(header, column);
      if (found == header.end() || std::ranges::count(released_header, column) == 0) continue;
      row += " " + cells.at(found - header.begin());
    }
    facts.insert(row);
  }
  return facts;
}

std::vector<std::string> missing(const Facts& released, const Facts& today) {
  std::vector<std::string> lost;
  std::ranges::set_difference(released, today, std::back_inserter(lost));
  return lost;
}

}  // namespace

std::vector<std::string> json_losses(const std::string& released, const std::string& today) {
  return missing(json_facts(released), json_facts(today));
}

std::vector<std::string> csv_losses(const std::string& released, const std::string& today) {
  const std::vector<std::string> header = header_of(released);
  return missing(csv_facts(released, header), csv_facts(today, header));
}

}  // namespace pvrdma::sim
