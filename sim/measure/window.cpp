#include "sim/measure/window.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

namespace {

constexpr std::size_t kMostOfManyNodes = 32;

struct CacheCounters {
  const char* name;
  const char* hits;
  const char* misses;
};

constexpr auto kCaches = std::to_array<CacheCounters>({
    {"qp_context", "qp.cache_hits", "qp.cache_misses"},
    {"wqe", "qp.wqe_hits", "qp.wqe_misses"},
    {"memory_key", "dma.key_hits", "dma.key_misses"},
    {"translation", "dma.tlb_hits", "dma.tlb_misses"},
    {"page_directory", "dma.directory_hits", "dma.directory_misses"},
    {"iommu", "iommu.hits", "iommu.misses"},
});

/// A node's threads are much alike, so the busiest two stand for all.
void drop_idler_cores(std::vector<ResourceUse>& resources) {
  std::map<std::string, int> cores;
  std::erase_if(resources, [&cores](const ResourceUse& use) {
    return use.name == Cpu::kResource && ++cores[use.component] > 2;
  });
}

}  // namespace

Window::Window(const Monitor& monitor, const std::vector<std::uint32_t>& nodes,
               std::vector<const Cpu*> cores, std::set<std::string> trunks)
    : monitor_(monitor),
      components_(std::move(trunks)),
      cores_(std::move(cores)),
      has_many_nodes_(nodes.size() > 2) {
  for (const std::uint32_t node : nodes) {
    for (const char* kind : {"node.", "switch.port."})
      components_.insert(kind + std::to_string(node));
  }
}

Window::Reading Window::read() const {
  Reading reading;
  for (const std::string& name : components_) {
    if (!monitor_.has_component(name)) continue;
    const Component component = monitor_.component(name);
    for (const auto& [counter, value] : component.counters) {
      // A peak is no sum, so it has no share in a window.
      if (counter.find(".peak_") == std::string::npos) reading.counters[counter] += value;
      if (counter.ends_with("hits") || counter.ends_with("misses"))
        reading.lookups[has_many_nodes_ ? "all" : name][counter] += value;
    }
    for (const auto& [resource, usage] : component.resources) {
      if (resource != Cpu::kResource) reading.resources.emplace(std::pair(name, resource), usage);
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
  for (const auto& [component, counters] : before.lookups) {
    for (const auto& [name, value] : counters) reading_.lookups[component][name] -= value;
  }
  // Counters may appear at any time, but resources are there from the start.
  auto then = before.resources.begin();
  for (auto& [name, usage] : reading_.resources) usage -= (then++)->second;
}

void Window::report(Result& result, Time duration) const {
  result.counters = reading_.counters;
  report_caches(result);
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
  drop_idler_cores(result.resources);
  if (has_many_nodes_ && result.resources.size() > kMostOfManyNodes)
    result.resources.resize(kMostOfManyNodes);
}

void Window::report_caches(Result& result) const {
  for (const CacheCounters& cache : kCaches) {
    for (const auto& [component, counters] : reading_.lookups) {
      if (!counters.contains(cache.hits)) continue;
      const Counter misses = counters.at(cache.misses);
      const Counter lookups = counters.at(cache.hits) + misses;
      if (lookups == 0) continue;
      result.caches.push_back({component, cache.name, lookups,
                               static_cast<double>(misses) / static_cast<double>(lookups)});
    }
  }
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
    result.pcie.push_back({name.substr(kTrafficPrefix.size()), share(count), share(bytes->second),
                           share(counters.at(name + std::string(kTrafficTlpsSuffix)))});
  }
}

}  // namespace pvrdma::sim
