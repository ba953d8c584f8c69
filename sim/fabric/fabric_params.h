#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma::sim {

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

/// What lies between the cables. A fabric has one set of these.
struct SwitchParams {
  std::uint64_t hops = 0;
  Time latency = 300 * kNanosecond;
  Forwarding forwarding = Forwarding::store_and_forward;
  std::uint64_t buffer = 262144;
  bool pfc = true;

  void declare(ParameterTable& table) {
    table.quantity("switch.hops", hops, Unit::count, {0, 16},
                   "Switches between any two nodes; 0 is one cable, back to back");
    table.quantity("switch.latency", latency, Unit::time, {0, kMillisecond},
                   "Time that a frame spends in each idle switch");
    table.choice("switch.forwarding", forwarding, {"store_and_forward", "cut_through"},
                 "Whether a switch waits for a frame's last bit or only for its headers");
    table.quantity("switch.buffer", buffer, Unit::size, {8192, 1 << 30},
                   "Bytes queued per port before it pauses its sender or, without PFC, drops");
    table.toggle("switch.pfc", pfc,
                 "A full switch port or adapter pauses its sender instead of dropping frames");
  }
};

}  // namespace pvrdma::sim
