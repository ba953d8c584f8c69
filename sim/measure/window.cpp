#include "sim/measure/window.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

Window::Window(const Monitor& monitor, std::vector<std::uint32_t> nodes,
               std::vector<const Cpu*> cores)
    : monitor_(monitor), nodes_(std::move(nodes)), cores_(std::move(cores)) {}

Window::Reading Window::read() const {
  Reading reading;
  for (const std::uint32_t node : std::set(nodes_.begin(), nodes_.end())) {
    for (const char* kind : {"node.", "switch.port."}) {
      const std::string name = kind + std::to_string(node);
      if (!monitor_.has_component(name)) continue;
      const Component component = monitor_.component(name);
      for (const auto& [counter, value] : component.counters) {
        // A peak is no sum, so it has no share in a window.
        if (counter.find(".peak_") == std::string::npos) reading.counters[counter] += value;
      }
      for (const auto& [resource, usage] : component.resources) {
        if (resource != Cpu::kResource) reading.resources.emplace(std::pair(name, resource), usage);
      }
    }
  }
  for (const Cpu* core : cores_) {
    reading.resources.emplace(std::pair(core->scope().name(), Cpu::kResource), core->usage());
  }
  return reading;
}

void Window::open() {
  reading_ = read();
  open_ = true;
}

void Window::close() {
  if (!std::exchange(open_, false)) return;
  const Reading before = std::exchange(reading_, read());
  for (const auto& [name, value] : before.counters) reading_.counters[name] -= value;
  // Counters may appear at any time, but resources are there from the start.
  auto then = before.resources.begin();
  for (auto& [name, usage] : reading_.resources) usage -= (then++)->second;
}

void Window::report(Result& result, Time duration) const {
  result.counters = reading_.counters;
  if (duration == 0) return;
  for (const auto& [name, usage] : reading_.resources) {
    if (usage.requests == 0) continue;
    const double capacity = static_cast<double>(duration) * static_cast<double>(usage.servers);
    result.resources.push_back(
        {.component = name.first,
         .name = name.second,
         .utilisation = std::min(1.0, static_cast<double>(usage.busy) / capacity),
         .mean_wait_ns = to_ns(usage.waited) / static_cast<double>(usage.requests),
         .requests = usage.requests});
  }
  std::ranges::stable_sort(result.resources, std::ranges::greater(), &ResourceUse::utilisation);
}

void Window::report_pcie(Result& result, std::uint64_t operations) const {
  if (operations == 0) return;
  const auto share = [operations](Counter total) {
    return static_cast<double>(total) / static_cast<double>(operations);
  };
  const Counters& counters = reading_.counters;
  for (const auto& [name, count] : counters) {
    const auto bytes = counters.find(name + std::string(kTrafficBytesSuffix));
    if (count == 0 || !name.starts_with(kTrafficPrefix) || bytes == counters.end()) continue;
    result.pcie.push_back({name.substr(kTrafficPrefix.size()), share(count), share(bytes->second)});
  }
}

}  // namespace pvrdma::sim
