#include "sim/study/scenario_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "model/core/quantity.h"
#include "sim/study/flow_file.h"
#include "sim/study/flow_keys.h"
#include "sim/study/toml_file.h"
#include "sim/study/topology_file.h"
#include "sim/study/trace_file.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {
namespace {

constexpr std::string_view kFlowPrefix = "flow.";
constexpr std::string_view kCollectivePrefix = "collective.";

bool names_a_table(const std::string& key) {
  return key.starts_with(kFlowPrefix) || key.starts_with(kCollectivePrefix);
}

void put(Entry& table, const std::string& key, const std::string& value,
         const std::string& origin) {
  std::erase_if(table.children, [&key](const Entry& child) { return child.key == key; });
  table.children.push_back({.key = key, .origin = origin, .text = value});
}

/// The tables of one kind, each with a name.
std::vector<Entry> named_tables(const Entry& root, const std::string& kind) {
  const Entry* group = root.find(kind);
  std::vector<Entry> tables = group != nullptr ? group->items() : std::vector<Entry>{};
  for (std::size_t i = 0; i < tables.size(); ++i) {
    Entry& table = tables[i];
    table.allow_only(keys_of(kind));
    if (table.find("name") == nullptr)
      put(table, "name", fmt::format("{}{}", kind, i), table.origin);
  }
  return tables;
}

bool has_use_for(const Entry& table, const std::string& key) {
  const Entry* op = table.find("op");
  const bool is_rpc = op != nullptr && lower_case(trimmed(op->text)) == "rpc";
  return is_rpc || (key != "response_size" && key != "service_time");
}

/// Applies flow.NAME.KEY or collective.NAME.KEY to one table, and KEY to all that take it.
void change_tables(std::vector<Entry>& tables, const Setting& setting) {
  const bool named = names_a_table(setting.key);
  const std::size_t dot = setting.key.rfind('.');
  const std::string key = setting.key.substr(dot + 1);
  const std::string name = named ? setting.key.substr(0, dot) : "";
  std::vector<std::string> names;
  std::vector<std::string> keys;
  bool changed = false;
  for (Entry& table : tables) {
    names.push_back(std::string(table.key == "collective" ? kCollectivePrefix : kFlowPrefix) +
                    table.at("name").scalar());
    if (named && names.back() != name) continue;
    const std::vector<std::string>& taken = keys_of(table.key);
    keys.insert(keys.end(), taken.begin(), taken.end());
    if (std::ranges::count(taken, key) == 0 || (!named && !has_use_for(table, key))) continue;
    put(table, key, setting.value, fmt::format("{}={}", setting.key, setting.value));
    changed = true;
  }
  if (changed) return;
  if (keys.empty()) throw unknown_name("flow", name, names);
  if (std::ranges::count(keys, key) != 0) throw InputError(key + " needs a flow with op = \"rpc\"");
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

/// Turns tables into the parts of a scenario, whose nodes and topology are known.
class TableReader {
 public:
  TableReader(ScenarioFile& file, const SystemParams& params, TraceCache* traces)
      : file_(file), scenario_(file.scenario), params_(params), traces_(traces) {}

  void add(const Entry& table) {
    ++order_;
    if (table.key == "collective") return add_collective(table);
    Flow flow = read_flow(table, [this](const std::string& name) { return locate(name); });
    flow.order = order_;
    if (table.key == "trace") return add_trace(table, flow);
    if (!flow.rpc) refuse(table, {"response_size", "service_time"}, "needs op = \"rpc\"");
    if (table.find("load") != nullptr) return add_load(table, flow);
    add_flows(table, flow);
  }

 private:
  std::string locate(const std::string& name) {
    return file_.files.emplace_back(std::filesystem::path(file_.files.front()).parent_path() /
                                    name);
  }

  static void refuse(const Entry& table, std::initializer_list<const char*> keys,
                     std::string_view why) {
    for (const char* key : keys) {
      if (const Entry* entry = table.find(key)) throw entry->error(fmt::format("{} {}", key, why));
    }
  }

  template <typename Part>
  void check(const Entry& table, const Part& part, const std::string& name) {
    if (names_.size() == kMaxFlows)
      throw table.error(fmt::format("a scenario may have {} flows at most", kMaxFlows));
    if (!names_.insert(name).second)
      throw table.error(fmt::format("another flow is named '{}'", name));
    try {
      validate(part, scenario_.nodes, params_);
    } catch (const InputError& error) {
      throw table.error(error.what());
    }
  }

  /// One for each source and destination.
  void add_flows(const Entry& table, const Flow& pattern) {
    const std::vector<std::uint32_t> sources = read_nodes(table.at("src"), scenario_.nodes);
    const std::vector<std::uint32_t> destinations = read_nodes(table.at("dst"), scenario_.nodes);
    for (const std::uint32_t src : sources) {
      for (const std::uint32_t dst : destinations) {
        if (src == dst && sources.size() * destinations.size() > 1) continue;
        Flow& flow = scenario_.flows.emplace_back(pattern);
        flow.src = src;
        flow.dst = dst;
        if (sources.size() > 1) flow.name += fmt::format(".{}", src);
        if (destinations.size() > 1) flow.name += fmt::format(".{}", dst);
        check(table, flow, flow.name);
      }
    }
  }

  Traffic& add_traffic(const Entry& table, const Flow& flow, std::string_view because) {
    refuse(table, {"rate", "depth", "window", "access"},
           fmt::format("cannot go with {}, which gives each message a QP as it arrives", because));
    Traffic& traffic = scenario_.traffics.emplace_back(Traffic{flow});
    if (table.find("qps") != nullptr) traffic.qps = flow.qps;
    return traffic;
  }

  void add_load(const Entry& table, const Flow& flow) {
    Traffic& traffic = add_traffic(table, flow, "load");
    const Entry& load = table.at("load");
    traffic.load = load.reading([&load] { return parse_fraction(load.scalar()); });
    if (!(traffic.load >= 1e-6 && traffic.load <= 1))
      throw load.error(fmt::format("load is {}, but must be from 0.0001% to 100%", load.text));
    for (const auto& [key, nodes] :
         {std::pair("src", &traffic.sources), std::pair("dst", &traffic.destinations)}) {
      *nodes = read_nodes(table.at(key), scenario_.nodes);
      if (std::set(nodes->begin(), nodes->end()).size() != nodes->size())
        throw table.at(key).error("a node is listed twice");
    }
    check(table, traffic, flow.name);
  }

  void add_trace(const Entry& table, const Flow& pattern) {
    const std::string path = locate(table.at("file").scalar());
    const Entry* format = table.find("format");
    const std::string kind = format != nullptr ? lower_case(trimmed(format->scalar())) : "csv";
    if (kind == "csv") {
      const Trace& trace =
          scenario_.traces.emplace_back(read_trace(path, pattern, scenario_.nodes, traces_));
      for (const Flow& flow : trace.flows) check(table, flow, flow.name);
      return;
    }
    if (kind != "hpcc") throw format->error(unknown_name("format", kind, {"csv", "hpcc"}).what());
    std::optional<std::uint64_t> priority;
    if (table.find("priority") != nullptr || table.find("tclass") != nullptr)
      priority = pattern.shape.priority;
    Traffic& traffic = add_traffic(table, pattern, "a flow file");
    traffic.open = [path, nodes = scenario_.nodes, topology = scenario_.topology, priority] {
      return open_flow_file(path, nodes, topology.get(), priority);
    };
    check(table, traffic, pattern.name);
  }

  void add_collective(const Entry& table) {
    Collective& collective = scenario_.collectives.emplace_back(read_collective(table));
    collective.flow.order = order_;
    collective.ranks = read_nodes(table.at("ranks"), scenario_.nodes);
    check(table, collective, collective.flow.name);
  }

  ScenarioFile& file_;
  Scenario& scenario_;
  const SystemParams& params_;
  TraceCache* traces_;
  std::set<std::string> names_;
  std::size_t order_ = 0;
};

}  // namespace

bool is_workload_key(const std::string& key) {
  return names_a_table(key) || key.find('.') == std::string::npos;
}

ScenarioFile read_scenario(const std::string& path, const std::vector<Setting>& below,
                           const std::vector<Setting>& above, TraceCache* traces) {
  Entry root = read_toml(path);
  root.allow_only(
      {"schema", "description", "nodes", "topology", "params", "flow", "trace", "collective"});
  std::vector<Entry> tables = named_tables(root, "flow");
  for (const char* kind : {"trace", "collective"})
    std::ranges::move(named_tables(root, kind), std::back_inserter(tables));
  if (tables.empty())
    throw root.error("a scenario needs a [[flow]], a [[trace]] or a [[collective]]");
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

  TableReader reader(file, params, traces);
  for (const Entry& table : tables) reader.add(table);
  return file;
}

}  // namespace pvrdma::sim
