#include "sim/study/scenario_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "model/core/quantity.h"
#include "sim/study/flow_keys.h"
#include "sim/study/toml_file.h"
#include "sim/study/topology_file.h"
#include "sim/study/trace_file.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {
namespace {

constexpr std::string_view kFlowPrefix = "flow.";

void put(Entry& table, const std::string& key, const std::string& value,
         const std::string& origin) {
  std::erase_if(table.children, [&key](const Entry& child) { return child.key == key; });
  table.children.push_back({.key = key, .origin = origin, .text = value});
}

/// The [[flow]] or [[trace]] tables, each with a name.
std::vector<Entry> named_tables(const Entry& root, const std::string& kind) {
  const Entry* group = root.find(kind);
  std::vector<Entry> tables = group != nullptr ? group->items() : std::vector<Entry>{};
  for (std::size_t i = 0; i < tables.size(); ++i) {
    Entry& table = tables[i];
    table.allow_only(kind == "flow" ? flow_keys() : trace_keys());
    if (table.find("name") == nullptr)
      put(table, "name", fmt::format("{}{}", kind, i), table.origin);
  }
  return tables;
}

/// Applies flow.NAME.KEY to one table, and KEY to all that take it.
void change_tables(std::vector<Entry>& tables, const Setting& setting) {
  const bool named = setting.key.starts_with(kFlowPrefix);
  const std::size_t dot = setting.key.rfind('.');
  const std::string key = setting.key.substr(dot + 1);
  const std::string name = named ? setting.key.substr(0, dot) : "";
  std::vector<std::string> names;
  std::vector<std::string> keys;
  bool changed = false;
  for (Entry& table : tables) {
    names.push_back(std::string(kFlowPrefix) + table.at("name").scalar());
    if (named && names.back() != name) continue;
    const std::vector<std::string>& taken = table.key == "flow" ? flow_keys() : trace_keys();
    keys.insert(keys.end(), taken.begin(), taken.end());
    if (std::ranges::count(taken, key) == 0) continue;
    put(table, key, setting.value, fmt::format("{}={}", setting.key, setting.value));
    changed = true;
  }
  if (changed) return;
  if (keys.empty()) throw unknown_name("flow", name, names);
  if (!named) keys.insert(keys.end(), {"nodes", "topology"});
  throw unknown_name("scenario key", key, keys);
}

std::uint32_t read_node_count(const Entry& root, const Topology* topology) {
  const auto usual =
      topology != nullptr ? static_cast<std::uint32_t>(topology->nodes.size()) : Scenario{}.nodes;
  const Entry* entry = root.find("nodes");
  if (entry == nullptr) return usual;
  return entry->reading([&] {
    const std::uint64_t nodes = parse_quantity(entry->scalar(), Unit::count);
    if (topology != nullptr && nodes != usual)
      throw InputError(fmt::format("the topology has {} hosts, not {}", usual, nodes));
    if (nodes < 1 || nodes > kMaxNodes) {
      throw InputError(fmt::format("there may be 1 to {} nodes, not {}", kMaxNodes, nodes));
    }
    return static_cast<std::uint32_t>(nodes);
  });
}

/// A node, a range such as "0..7", or a list of those.
std::vector<std::uint32_t> read_nodes(const Entry& entry, std::uint32_t nodes) {
  std::vector<std::uint32_t> list;
  for (const Entry& item : entry.items()) {
    item.reading([&] {
      const auto [low, high] = split_range(item.scalar());
      const std::uint32_t first = parse_node(low, nodes);
      const std::uint32_t last = parse_node(high, nodes);
      if (last < first) throw InputError(fmt::format("the range '{}' runs backwards", item.text));
      for (std::uint32_t node = first; node <= last; ++node) list.push_back(node);
      if (list.size() > nodes) throw InputError("a node is listed twice");
    });
  }
  if (list.empty()) throw entry.error(entry.key + " names no node");
  return list;
}

/// One flow for each source and destination.
std::vector<Flow> read_flows(const Entry& table, std::uint32_t nodes) {
  const Flow pattern = read_flow(table);
  const std::vector<std::uint32_t> sources = read_nodes(table.at("src"), nodes);
  const std::vector<std::uint32_t> destinations = read_nodes(table.at("dst"), nodes);
  std::vector<Flow> flows;
  for (const std::uint32_t src : sources) {
    for (const std::uint32_t dst : destinations) {
      if (src == dst && sources.size() * destinations.size() > 1) continue;
      Flow& flow = flows.emplace_back(pattern);
      flow.src = src;
      flow.dst = dst;
      if (sources.size() > 1) flow.name += fmt::format(".{}", src);
      if (destinations.size() > 1) flow.name += fmt::format(".{}", dst);
      if (flows.size() > kMaxFlows) return flows;
    }
  }
  return flows;
}

void check_flows(const Entry& table, const std::vector<Flow>& flows, std::uint32_t nodes,
                 const SystemParams& params, std::set<std::string>& names) {
  if (names.size() + flows.size() > kMaxFlows) {
    throw table.error(fmt::format("a scenario may have {} flows at most", kMaxFlows));
  }
  for (const Flow& flow : flows) {
    if (!names.insert(flow.name).second) {
      throw table.error(fmt::format("another flow is named '{}'", flow.name));
    }
    try {
      validate(flow, nodes, params);
    } catch (const InputError& error) {
      throw table.error(error.what());
    }
  }
}

}  // namespace

bool is_workload_key(const std::string& key) {
  return key.starts_with(kFlowPrefix) || key.find('.') == std::string::npos;
}

ScenarioFile read_scenario(const std::string& path, const std::vector<Setting>& below,
                           const std::vector<Setting>& above, TraceCache* traces) {
  Entry root = read_toml(path);
  root.allow_only({"schema", "description", "nodes", "topology", "params", "flow", "trace"});
  std::vector<Entry> tables = named_tables(root, "flow");
  std::ranges::move(named_tables(root, "trace"), std::back_inserter(tables));
  if (tables.empty()) throw root.error("a scenario needs a [[flow]] or a [[trace]]");
  for (const Setting& setting : above) {
    if (setting.key == "nodes" || setting.key == "topology") {
      put(root, setting.key, setting.value, setting.key + "=" + setting.value);
    } else if (is_workload_key(setting.key)) {
      change_tables(tables, setting);
    }
  }

  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  ScenarioFile file{.files = {path}};
  if (const Entry* entry = root.find("topology")) {
    TopologyFile graph = read_topology(file.files.emplace_back(folder / entry->scalar()));
    file.scenario.topology = std::move(graph.topology);
    file.settings = std::move(graph.settings);
  }
  const std::uint32_t nodes = file.scenario.nodes =
      read_node_count(root, file.scenario.topology.get());
  std::ranges::copy(read_params(root, nodes), std::back_inserter(file.settings));
  std::vector<Setting> all = below;
  std::ranges::copy(file.settings, std::back_inserter(all));
  std::ranges::remove_copy_if(above, std::back_inserter(all), is_workload_key, &Setting::key);
  const SystemParams params = SystemParams::from(all, nodes);

  std::set<std::string> names;
  for (const Entry& table : tables) {
    if (table.key == "flow") {
      const std::vector<Flow> flows = read_flows(table, nodes);
      check_flows(table, flows, nodes, params, names);
      std::ranges::copy(flows, std::back_inserter(file.scenario.flows));
    } else {
      file.files.push_back(folder / table.at("file").scalar());
      file.scenario.traces.push_back(
          read_trace(file.files.back(), read_flow(table), nodes, traces));
      check_flows(table, file.scenario.traces.back().flows, nodes, params, names);
    }
  }
  return file;
}

}  // namespace pvrdma::sim
