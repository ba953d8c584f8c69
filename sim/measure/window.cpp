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

/// What an account has gained. `next` runs through the opening balances, which are in the order of
/// the accounts, but lack those that have appeared since.
template <typename Value>
Value gain_of(const Account<Value>& account, auto& next, auto end) {
  Value gain = account.total();
  if (next != end && next->first == &account) gain -= (next++)->second;
  return gain;
}

}  // namespace

Window::Window(const Monitor& monitor, const std::vector<std::uint32_t>& nodes,
               std::vector<const Cpu*> cores, std::set<std::string> trunks)
    : cores_(std::move(cores)), has_many_nodes_(nodes.size() > 2) {
  std::set<std::string> names = std::move(trunks);
  for (const std::uint32_t node : nodes) {
    for (const char* kind : {"node.", "switch.port."}) names.insert(kind + std::to_string(node));
  }
  for (const std::string& name : names) {
    if (const Accounts* accounts = monitor.accounts(name)) components_.emplace(name, accounts);
  }
}

void Window::open() {
  Opening& opening = opening_.emplace();
  for (const auto& [component, accounts] : components_) {
    for (const auto& [name, account] : accounts->counters)
      opening.counters.emplace_back(&account, account.total());
    for (const auto& [name, account] : accounts->resources)
      opening.resources.emplace_back(&account, account.total());
  }
  for (const Cpu* core : cores_) opening.cores.push_back(core->usage());
}

void Window::close() {
  if (!opening_) return;
  const Opening opening = *std::exchange(opening_, std::nullopt);
  change_ = {};
  auto counter = opening.counters.begin();
  auto resource = opening.resources.begin();
  for (const auto& [component, accounts] : components_) {
    for (const auto& [name, account] : accounts->counters) {
      const Counter gain = gain_of(account, counter, opening.counters.end());
      // A peak is no sum, so it has no share in a window.
      if (name.find(".peak_") == std::string::npos) change_.counters[name] += gain;
      if (name.ends_with("hits") || name.ends_with("misses"))
        change_.lookups[has_many_nodes_ ? "all" : component][name] += gain;
    }
    for (const auto& [name, account] : accounts->resources) {
      const Usage gain = gain_of(account, resource, opening.resources.end());
      if (name != Cpu::kResource) change_.resources.emplace(std::pair(component, name), gain);
    }
  }
  for (std::size_t i = 0; i < cores_.size(); ++i) {
    Usage gain = cores_[i]->usage();
    gain -= opening.cores[i];
    change_.resources.emplace(std::pair(cores_[i]->scope().name(), Cpu::kResource), gain);
  }
}

void Window::report(Result& result, Time duration) const {
  result.counters = change_.counters;
  report_caches(result);
  if (duration == 0) return;
  for (const auto& [name, usage] : change_.resources) {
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
    for (const auto& [component, counters] : change_.lookups) {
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
  const Counters& counters = change_.counters;
  for (const auto& [name, count] : counters) {
    const auto bytes = counters.find(name + std::string(kTrafficBytesSuffix));
    if (count == 0 || !name.starts_with(kTrafficPrefix) || bytes == counters.end()) continue;
    result.pcie.push_back({name.substr(kTrafficPrefix.size()), share(count), share(bytes->second),
                           share(counters.at(name + std::string(kTrafficTlpsSuffix)))});
  }
}

}  // namespace pvrdma::sim
