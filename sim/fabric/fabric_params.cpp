#include "sim/fabric/fabric_params.h"

#include <fmt/core.h>

namespace pvrdma::sim {

void ShapeParams::declare(ParameterTable& table) {
  table.choice("fabric.topology", shape, {"star", "leaf_spine", "fat_tree"},
               "How the switches are joined; a star is what switch.hops describes");
  table.quantity("fabric.leaves", leaves, Unit::count, {1, 256},
                 "Switches of a leaf-spine that have nodes");
  table.quantity("fabric.spines", spines, Unit::count, {1, 64},
                 "Switches of a leaf-spine that join the leaves");
  table.quantity("fabric.uplink_rate", uplink_rate, Unit::bit_rate, {0, 10'000'000'000'000},
                 "Data rate of a cable between switches; 0 is link.rate");
  table.quantity("fabric.k", k, Unit::count, {2, 32}, "Pods of a fat-tree, an even number");
}

void EcnParams::declare(ParameterTable& table) {
  table.quantity("ecn.kmin", kmin, Unit::size, {0, 1 << 30},
                 "Queue above which a port at link.rate starts to mark");
  table.quantity("ecn.kmax", kmax, Unit::size, {0, 1 << 30},
                 "Queue above which it marks every frame that is ECN-capable");
  table.fraction("ecn.pmax", pmax, 1, "Chance of a mark at ecn.kmax");
}

void SwitchParams::declare(ParameterTable& table) {
  table.quantity("switch.hops", hops, Unit::count, {0, 16},
                 "Switches between any two nodes of a star; 0 is one cable, back to back");
  table.quantity("switch.latency", latency, Unit::time, {0, kMillisecond},
                 "Time that a frame spends in each idle switch");
  table.choice("switch.forwarding", forwarding, {"store_and_forward", "cut_through"},
               "Whether a switch waits for a frame's last bit or only for its headers");
  table.quantity("switch.buffer", buffer, Unit::size, {8192, 1 << 30},
                 "Bytes queued per port before it pauses its sender or, without PFC, drops");
  table.toggle("switch.pfc", pfc,
               "A full switch port or adapter pauses its sender instead of dropping frames");
  table.quantity("switch.shared_buffer", shared_buffer, Unit::size, {0, std::uint64_t{1} << 32},
                 "A switch's whole buffer; 0 keeps switch.buffer for each port");
  table.fraction("switch.alpha", alpha, 64,
                 "Share of the free pool that a port at link.rate may hold");
  table.quantity("switch.reserve", reserve, Unit::size, {0, 1 << 24},
                 "Bytes of a shared buffer that each port and priority has to itself");
  table.quantity("switch.resume_offset", resume_offset, Unit::size, {0, 1 << 24},
                 "How far below its share of the pool a port resumes its sender");
  table.quantity("switch.headroom", headroom, Unit::size, {0, 1 << 30},
                 "Room for what arrives after a pause is sent; 0 is always enough");
  table.quantity("switch.strict_from", strict_from, Unit::count, {0, kPriorities},
                 "The lowest priority that is served strictly; those below share by weight");
  for (unsigned priority = 0; priority < kPriorities; ++priority) {
    table.quantity(fmt::format("switch.weight_{}", priority), weights[priority], Unit::count,
                   {1, 100}, fmt::format("Share of priority {}, unless it is strict", priority));
  }
  ecn.declare(table);
  fabric.declare(table);
}

}  // namespace pvrdma::sim
