#include "sim/system/system_params.h"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <string_view>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

constexpr std::string_view kNodePrefix = "node.";

void note_stated(std::string_view key, SliceParams& slice) {
  if (key == "slice.latency_cycles") slice.latency_stated = true;
  if (key == "slice.cq_extra_cycles") slice.cq_extra_stated = true;
  if (key == "trace.cq") slice.traced_cq_stated = true;
}

/// Splits "node.N.KEY".
std::pair<std::uint32_t, std::string_view> split_node_key(std::string_view key,
                                                          std::uint32_t nodes) {
  const char* const end = key.data() + key.size();
  std::uint32_t node = 0;
  const auto [dot, error] = std::from_chars(key.data() + kNodePrefix.size(), end, node);
  if (error != std::errc() || dot == end || *dot != '.') {
    throw InputError(fmt::format("'{}' is not of the form node.N.KEY", key));
  }
  if (node >= nodes) {
    throw InputError(
        fmt::format("{}: there is no node {}; they are 0 to {}", key, node, nodes - 1));
  }
  return {node, std::string_view(dot + 1, end)};
}

}  // namespace

SystemParams SystemParams::from(const std::vector<Setting>& settings, std::uint32_t nodes,
                                std::shared_ptr<const Topology> topology) {
  SystemParams params;
  ParameterTable all;
  params.declare(all);
  for (const Setting& setting : settings) {
    if (!setting.key.starts_with(kNodePrefix)) all.set(setting.key, setting.value);
    note_stated(setting.key, params.common.adapter.slice);
  }
  for (const Setting& setting : settings) {
    if (!setting.key.starts_with(kNodePrefix)) continue;
    const auto [node, key] = split_node_key(setting.key, nodes);
    ParameterTable own;
    params.special.try_emplace(node, params.common).first->second.declare(own);
    if (own.find(key) == nullptr && all.find(key) != nullptr) {
      throw InputError(fmt::format("{}: {} cannot differ between nodes", setting.key, key));
    }
    try {
      own.set(key, setting.value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("node {}: {}", node, error.what()));
    }
    note_stated(key, params.special.at(node).adapter.slice);
  }
  params.switches.usual_link = params.common.link;
  params.switches.fabric.graph = std::move(topology);
  params.common.host.check();
  for (const auto& node : params.special) node.second.host.check();
  return params;
}

void SystemParams::declare(ParameterTable& table) {
  common.declare(table);
  switches.declare(table);
  trace.declare(table);
  table.toggle("sim.payload", common.adapter.qp.moves_payload,
               "Off moves and checks no payload bytes, which is faster and gives the same times");
  table.quantity("sim.stall_limit", stall_limit, Unit::time, {0, 86400 * kSecond},
                 "Time without progress that fails a run; 0 is twice what retries take to run out");
}

const NodeParams& SystemParams::node(std::uint32_t index) const {
  const auto found = special.find(index);
  return found == special.end() ? common : found->second;
}

void SystemParams::require_payload(std::string_view user) const {
  if (!moves_payload())
    throw InputError(
        fmt::format("{} needs the payload's bytes, which sim.payload=off leaves out", user));
}

std::vector<LinkParams> SystemParams::links(std::uint32_t nodes) const {
  std::vector<LinkParams> all(nodes);
  for (std::uint32_t index = 0; index < nodes; ++index) all[index] = node(index).link;
  return all;
}

std::vector<std::pair<std::string, std::string>> SystemParams::echo() const {
  SystemParams copy = *this;
  ParameterTable all;
  copy.declare(all);
  std::vector<std::pair<std::string, std::string>> values;
  for (const Parameter& parameter : all.all()) values.emplace_back(parameter.name, parameter.get());
  for (auto& [index, params] : copy.special) {
    ParameterTable own;
    params.declare(own);
    for (const Parameter& parameter : own.all()) {
      if (parameter.get() == all.at(parameter.name).get()) continue;
      values.emplace_back(fmt::format("node.{}.{}", index, parameter.name), parameter.get());
    }
  }
  return values;
}

std::vector<Setting> settings_of_node(const std::vector<Setting>& settings, std::uint32_t node) {
  std::vector<Setting> own;
  for (const Setting& setting : settings) {
    if (!setting.key.starts_with(kNodePrefix)) own.push_back(setting);
  }
  for (const Setting& setting : settings) {
    if (!setting.key.starts_with(kNodePrefix)) continue;
    const auto [owner, key] =
        split_node_key(setting.key, std::numeric_limits<std::uint32_t>::max());
    if (owner == node) own.push_back({std::string(key), setting.value});
  }
  return own;
}

}  // namespace pvrdma::sim
