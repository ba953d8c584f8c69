#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "model/core/parameters.h"
#include "model/core/time.h"
#include "model/roce/congestion.h"

namespace pvrdma::sim {

struct Topology;

using roce::kPriorities;

enum class Shape : std::uint8_t { star, leaf_spine, fat_tree };
enum class Framing : std::uint8_t { roce, infiniband };
enum class Forwarding : std::uint8_t { store_and_forward, cut_through };

/// One node's cable. Its faults strike the frames that the node sends, once on their whole way.
struct LinkParams {
  std::uint64_t rate = 100'000'000'000;
  Time delay = 10 * kNanosecond;
  Framing framing = Framing::roce;
  double overhead = 0;
  double loss = 0;
  double corruption = 0;
  double duplication = 0;
  double reordering = 0;
  Time reorder_delay = 2 * kMicrosecond;

  void declare(ParameterTable& table) {
    table.quantity("link.rate", rate, Unit::bit_rate, {1'000'000, 10'000'000'000'000},
                   "Data rate of a cable in each direction, after line coding");
    table.quantity("link.delay", delay, Unit::time, {0, 100 * kMillisecond},
                   "Time that a bit takes along one cable");
    table.choice("link.framing", framing, {"roce", "infiniband"},
                 "Whose headers and gaps a packet pays for on the wire");
    table.fraction("link.overhead", overhead, 0.9,
                   "Share of a cable that flow control and idle symbols take");
    table.fraction("link.loss", loss, 1, "Frames that are lost");
    table.fraction("link.corruption", corruption, 1, "Frames that arrive with one bit flipped");
    table.fraction("link.duplication", duplication, 1, "Frames that arrive twice");
    table.fraction("link.reordering", reordering, 1, "Frames that later ones may overtake");
    table.quantity("link.reorder_delay", reorder_delay, Unit::time, {0, 10 * kMillisecond},
                   "How long a reordered frame is held back");
  }
};

struct ShapeParams {
  Shape shape = Shape::star;
  std::uint64_t leaves = 4;
  std::uint64_t spines = 4;
  std::uint64_t uplink_rate = 0;
  std::uint64_t k = 4;
  std::shared_ptr<const Topology> graph;  ///< From a file. It takes the place of all the above.

  bool is_star() const { return shape == Shape::star && !graph; }
  void declare(ParameterTable& table);
};

struct EcnParams {
  std::uint64_t kmin = 400'000;
  std::uint64_t kmax = 1'600'000;
  double pmax = 0.2;

  void declare(ParameterTable& table);
};

/// What lies between the cables. A fabric has one set of these.
struct SwitchParams {
  std::uint64_t hops = 0;
  Time latency = 300 * kNanosecond;
  Forwarding forwarding = Forwarding::store_and_forward;
  std::uint64_t buffer = 262144;
  bool pfc = true;
  std::uint64_t shared_buffer = 0;
  double alpha = 0.125;
  std::uint64_t reserve = 4096;
  std::uint64_t resume_offset = 3072;
  std::uint64_t headroom = 0;
  std::uint64_t strict_from = 0;
  std::array<std::uint64_t, kPriorities> weights{1, 1, 1, 1, 1, 1, 1, 1};
  EcnParams ecn;
  ShapeParams fabric;
  /// The cable of a node without settings of its own. Those between switches are modelled on it.
  LinkParams usual_link;

  /// How much faster than that cable a port is, by which its thresholds are multiplied.
  double scale_of(const LinkParams& port) const {
    return static_cast<double>(port.rate) / static_cast<double>(usual_link.rate);
  }
  void declare(ParameterTable& table);
};

}  // namespace pvrdma::sim
