#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

inline constexpr std::size_t kMaxSwitches = 2048;
inline constexpr std::size_t kMaxLinks = 20000;

/// A graph of switches, with each node on one of them.
struct Topology {
  struct Attachment {
    std::uint32_t at = 0;
    double loss = 0;           ///< Toward the node. The other way it is the node's own link.loss.
    std::uint32_t number = 0;  ///< In a file, where hosts and switches are numbered together.
  };
  /// A full-duplex cable between two switches.
  struct Trunk {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint64_t rate = 0;
    Time delay = 0;
    double loss = 0;
  };

  std::vector<std::string> switches;  ///< Their names.
  std::vector<Attachment> nodes;
  std::vector<Trunk> trunks;

  /// Throws InputError if the parameters describe none.
  static Topology of(std::size_t nodes, const SwitchParams& params);
};

/// The shortest ways through a topology. Trunk T leaves its `a` by port 2T, and its `b` by 2T + 1.
class ShortestPaths {
 public:
  explicit ShortestPaths(const Topology& topology);

  /// The ports of a switch that lead a step nearer to a node. None at the node's own switch, and
  /// none if there is no way.
  const std::vector<std::uint32_t>& toward(std::size_t node, std::uint32_t from) const {
    return choices_[table_[row_of_node_[node] + from]];
  }
  /// The most switches between two nodes.
  std::uint32_t longest() const { return longest_; }

 private:
  std::vector<std::vector<std::uint32_t>> choices_;  ///< Each different set of ports, once.
  std::vector<std::uint32_t> table_;                 ///< A row for each switch that has nodes.
  std::vector<std::size_t> row_of_node_;
  std::uint32_t longest_ = 1;
};

}  // namespace pvrdma::sim
