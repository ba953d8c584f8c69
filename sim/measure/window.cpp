#include "sim/measure/window.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

void Window::close() {
  for (const auto& [name, present] : monitor_.components()) {
    Component& change = components_[name];
    for (const auto& [counter, value] : present.counters) {
      Counter& then = change.counters[counter];
      then = value - then;
      if (name.starts_with("node.")) node_totals_[counter] += then;
    }
    for (const auto& [resource, usage] : present.resources) {
      Usage& then = change.resources[resource];
      then = {usage.busy - then.busy, usage.waited - then.waited, usage.requests - then.requests,
              usage.servers};
    }
  }
}

std::vector<const std::pair<const std::string, Component>*> Window::on_the_way(
    const Result& result) const {
  std::vector<const std::pair<const std::string, Component>*> found;
  for (const std::uint32_t node : std::set{result.src, result.dst}) {
    for (const char* kind : {"node.", "switch.port."}) {
      const auto component = components_.find(kind + std::to_string(node));
      if (component != components_.end()) found.push_back(&*component);
    }
  }
  return found;
}

void Window::report(Result& result, Time duration) const {
  result.counters = node_totals_;
  if (duration == 0) return;
  const std::string own_core = core_name(result.flow);
  for (const auto* component : on_the_way(result)) {
    for (const auto& [name, usage] : component->second.resources) {
      if (usage.requests == 0 || (name.starts_with(core_name("")) && name != own_core)) continue;
      const double capacity = static_cast<double>(duration) * static_cast<double>(usage.servers);
      result.resources.push_back(
          {.component = component->first,
           .name = name == own_core ? "cpu" : name,
           .utilisation = std::min(1.0, static_cast<double>(usage.busy) / capacity),
           .mean_wait_ns = to_ns(usage.waited) / static_cast<double>(usage.requests),
           .requests = usage.requests});
    }
  }
  std::ranges::stable_sort(result.resources, std::ranges::greater(), &ResourceUse::utilisation);
}

void Window::report_pcie(Result& result, std::uint64_t operations) const {
  if (operations == 0) return;
  std::map<std::string, std::pair<Counter, Counter>> kinds;
  for (const auto* component : on_the_way(result)) {
    const auto& counters = component->second.counters;
    for (const auto& [name, count] : counters) {
      const auto bytes = counters.find(name + std::string(kTrafficBytesSuffix));
      if (count == 0 || !name.starts_with(kTrafficPrefix) || bytes == counters.end()) continue;
      auto& kind = kinds[name.substr(kTrafficPrefix.size())];
      kind.first += count;
      kind.second += bytes->second;
    }
  }
  const auto share = [operations](Counter total) {
    return static_cast<double>(total) / static_cast<double>(operations);
  };
  for (const auto& [name, kind] : kinds) {
    result.pcie.push_back({name, share(kind.first), share(kind.second)});
  }
}

}  // namespace pvrdma::sim
