#pragma once

#include <cstdint>
#include <ctime>
#include <functional>
#include <optional>

namespace pvrdma::bench {

/// What one simulation cost.
struct Sample {
  double cpu_seconds = 0;  ///< From its first frame on.
  double setup_seconds = 0;
  double data_packets = 0;
  double activations = 0;
  double peak_mebibytes = 0;  ///< Of its largest process.
};

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Runs `simulation` in a process of its own, since a kernel elaborates once. Nothing if it fails.
std::optional<Sample> sample_in_child(const std::function<Sample()>& simulation);

/// Two ns-3 nodes at 100 Gb/s: UDP datagrams with 4 KiB of real payload, and a reply to each.
Sample ns3_baseline();

}  // namespace pvrdma::bench
