#pragma once

#include <cstdint>
#include <optional>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma::sim {

struct PcieParams {
  std::uint64_t gen = 4;
  std::uint64_t lanes = 16;
  std::uint64_t mps = 256;
  std::uint64_t mrrs = 512;
  std::uint64_t max_completion = 4096;
  Time latency = 150 * kNanosecond;
  std::uint64_t request_overhead = 24;
  std::uint64_t completion_overhead = 20;
  std::optional<double> link_overhead;  ///< Unless it is stated, it is derived.
  std::uint64_t tags = 256;
  std::uint64_t posted_headers = 0;
  std::uint64_t posted_data = 0;

  void declare(ParameterTable& table);
  /// From Gen6 on, TLPs travel in flits, which carry their framing and the link layer's packets.
  bool uses_flits() const { return gen >= 6; }
  /// Of acknowledgements, credits and skips, at the intervals that the specification recommends.
  double derived_overhead() const;
  double overhead() const { return link_overhead.value_or(derived_overhead()); }
  /// What is left for TLPs in each direction, in bit/s.
  double tlp_rate() const;
};

/// The root complex: what stands between the link and memory.
struct MemoryParams {
  Time latency = 80 * kNanosecond;
  Time spread = 0;
  Time write_latency = 20 * kNanosecond;
  bool iommu = false;
  std::uint64_t iotlb_entries = 64;
  Time iotlb_miss = 270 * kNanosecond;
  std::uint64_t iommu_walkers = 4;

  void declare(ParameterTable& table);
};

/// Which WQEs the driver pushes when the device offers it.
enum class PushPolicy : std::uint8_t { all, inline_and_read };

/// Times at which a core does nothing.
struct StallParams {
  std::uint64_t rate = 0;  ///< A second.
  Time time = 0;
};

struct CpuParams {
  Time post_send = 40 * kNanosecond;
  Time post_recv = 20 * kNanosecond;
  Time doorbell = 30 * kNanosecond;
  Time push_line = 10 * kNanosecond;
  Time poll = 30 * kNanosecond;
  Time poll_memory = 10 * kNanosecond;
  std::uint64_t copy_rate = 80'000'000'000;
  Time vm_exit = 0;
  Time interrupt_latency = kMicrosecond;
  Time wakeup = 2 * kMicrosecond;
  PushPolicy push = PushPolicy::all;
  std::uint64_t push_limit = 512;
  std::uint64_t inline_write = 220;
  std::uint64_t inline_send = 236;
  std::uint64_t inline_ud = 188;
  bool poll_doorbell = false;
  Time push_delay = 0;
  Time jitter = 0;
  StallParams stalls;
  StallParams pauses;

  void declare(ParameterTable& table);
};

struct HostParams {
  PcieParams pcie;
  MemoryParams memory;
  CpuParams cpu;
  std::uint64_t seed = 1;  ///< Of its noise. It is the run's, and no parameter.

  /// Throws InputError if its parameters contradict each other.
  void check() const;

  void declare(ParameterTable& table) {
    pcie.declare(table);
    memory.declare(table);
    cpu.declare(table);
  }
};

}  // namespace pvrdma::sim
