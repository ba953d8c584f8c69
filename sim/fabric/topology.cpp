#include "sim/fabric/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kUnreached = std::numeric_limits<std::uint32_t>::max();

class TierBuilder {
 public:
  explicit TierBuilder(const SwitchParams& params) : params_(params) {}

  /// Returns the number of the first.
  std::uint64_t add_tier(const char* name, std::uint64_t count) {
    const std::uint64_t first = topology_.switches.size();
    for (std::uint64_t i = 0; i < count; ++i)
      topology_.switches.push_back(fmt::format("{}{}", name, i));
    return first;
  }
  void join(std::uint64_t a, std::uint64_t b) {
    const std::uint64_t rate = params_.fabric.uplink_rate;
    topology_.trunks.push_back({static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b),
                                rate != 0 ? rate : params_.usual_link.rate,
                                params_.usual_link.delay});
  }
  /// Spreads the nodes evenly, in order, over the first `switches`.
  Topology with_nodes(std::size_t nodes, std::uint64_t switches) {
    for (std::size_t node = 0; node < nodes; ++node)
      topology_.nodes.push_back({static_cast<std::uint32_t>(node * switches / nodes)});
    return topology_;
  }

 private:
  const SwitchParams& params_;
  Topology topology_;
};

Topology leaf_spine(std::size_t nodes, const SwitchParams& params) {
  const ShapeParams& shape = params.fabric;
  TierBuilder builder(params);
  builder.add_tier("leaf", shape.leaves);
  const std::uint64_t spines = builder.add_tier("spine", shape.spines);
  for (std::uint64_t leaf = 0; leaf < shape.leaves; ++leaf) {
    for (std::uint64_t spine = 0; spine < shape.spines; ++spine) builder.join(leaf, spines + spine);
  }
  return builder.with_nodes(nodes, shape.leaves);
}

Topology fat_tree(std::size_t nodes, const SwitchParams& params) {
  const std::uint64_t k = params.fabric.k;
  if (k % 2 != 0) throw InputError(fmt::format("fabric.k must be even, and is {}", k));
  const std::uint64_t half = k / 2;
  TierBuilder builder(params);
  builder.add_tier("edge", k * half);
  const std::uint64_t aggregation = builder.add_tier("aggregation", k * half);
  const std::uint64_t cores = builder.add_tier("core", half * half);
  for (std::uint64_t index = 0; index < k * half; ++index) {
    const std::uint64_t in_pod = index % half;
    for (std::uint64_t other = 0; other < half; ++other) {
      builder.join(index, aggregation + index - in_pod + other);
      builder.join(aggregation + index, cores + in_pod * half + other);
    }
  }
  return builder.with_nodes(nodes, k * half);
}

struct Neighbour {
  std::uint32_t port = 0;
  std::uint32_t at = 0;
};
using Neighbours = std::vector<std::vector<Neighbour>>;

std::vector<std::uint32_t> distances_from(std::uint32_t start, const Neighbours& neighbours) {
  std::vector<std::uint32_t> distance(neighbours.size(), kUnreached);
  distance[start] = 0;
  std::vector<std::uint32_t> reached{start};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const std::uint32_t here = reached[i];
    for (const Neighbour& next : neighbours[here]) {
      if (distance[next.at] != kUnreached) continue;
      distance[next.at] = distance[here] + 1;
      reached.push_back(next.at);
    }
  }
  return distance;
}

}  // namespace

Topology Topology::of(std::size_t nodes, const SwitchParams& params) {
  const ShapeParams& shape = params.fabric;
  if (shape.graph) {
    if (shape.shape == Shape::star) return *shape.graph;
    throw InputError("a scenario with a topology file cannot set fabric.topology too");
  }
  if (shape.shape == Shape::star)
    return {.switches = {"star"}, .nodes = std::vector<Attachment>(nodes)};
  if (shape.uplink_rate != 0 && shape.uplink_rate < 1'000'000)
    throw InputError("fabric.uplink_rate must be 0, or 1Mbps or more");
  return shape.shape == Shape::leaf_spine ? leaf_spine(nodes, params) : fat_tree(nodes, params);
}

ShortestPaths::ShortestPaths(const Topology& topology) {
  Neighbours neighbours(topology.switches.size());
  for (std::uint32_t i = 0; i < topology.trunks.size(); ++i) {
    const Topology::Trunk& trunk = topology.trunks[i];
    neighbours[trunk.a].push_back({2 * i, trunk.b});
    neighbours[trunk.b].push_back({2 * i + 1, trunk.a});
  }
  std::map<std::uint32_t, std::size_t> rows;
  std::map<std::vector<std::uint32_t>, std::uint32_t> known;
  for (const Topology::Attachment& node : topology.nodes) {
    const auto [row, is_new] = rows.try_emplace(node.at, table_.size());
    row_of_node_.push_back(row->second);
    if (!is_new) continue;
    const std::vector<std::uint32_t> distance = distances_from(node.at, neighbours);
    for (std::uint32_t from = 0; from < neighbours.size(); ++from) {
      std::vector<std::uint32_t> ports;
      for (const Neighbour& next : neighbours[from]) {
        if (distance[next.at] < distance[from]) ports.push_back(next.port);
      }
      const auto [entry, is_first] = known.try_emplace(ports, choices_.size());
      if (is_first) choices_.push_back(ports);
      table_.push_back(entry->second);
    }
    for (const auto& other : rows) {
      if (distance[other.first] != kUnreached)
        longest_ = std::max(longest_, distance[other.first] + 1);
    }
  }
}

}  // namespace pvrdma::sim
