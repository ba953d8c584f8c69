#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/core/time.h"
#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

struct Topology;

inline constexpr std::uint32_t kMaxNodes = 1024;
inline constexpr std::size_t kMaxFlows = 4096;
inline constexpr std::uint64_t kMaxMessageSize = 1U << 29;
inline constexpr std::uint64_t kMaxWorkingSet = std::uint64_t{1} << 38;
inline constexpr std::uint64_t kMaxThreads = 1024;

enum class Verb : std::uint8_t { send, write, read, fetch_add, compare_swap };

/// As a scenario spells them, in the order of Verb.
const std::vector<std::string>& verb_names();

/// Sizes drawn evenly from `min` to `max`, with a weight among the other ranges of its flow.
struct SizeRange {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  double weight = 1;
};

/// Requests from one node to another. Latency runs from the intended start to the completion.
struct Flow {
  std::string name;
  std::uint32_t src = 0;
  std::uint32_t dst = 1;  ///< The same as src for loopback.
  Verb verb = Verb::write;
  Transport transport = Transport::rc;
  std::vector<SizeRange> sizes;  ///< Empty: 64 bytes, or 8 for an atomic.
  /// Measured requests over all QPs. With a duration too, whichever ends first; with neither, 1000.
  std::optional<std::uint64_t> count;
  std::optional<Time> duration;
  std::uint64_t warmup = 0;  ///< Requests before those.
  Time start = 0;
  std::optional<double> rate;  ///< Poisson arrivals per second; closed loop without it.
  std::uint64_t qps = 1;       ///< Used in turn.
  /// Most requests in flight on a QP. By default 1 in a closed loop and 128 in an open one.
  std::optional<std::uint64_t> depth;
  LoadShape shape;
  bool events = false;
  std::optional<std::uint64_t> mtu;
  std::optional<std::uint64_t> inline_size;
  std::optional<std::uint64_t> qp_timeout;
  std::string table;  ///< The name by which --set reaches it, if that is not its own.
};

struct Arrival {
  Time at = 0;             ///< From the start of the scenario; never before the previous one.
  std::uint32_t flow = 0;  ///< An index into Trace::flows.
  std::uint64_t size = 0;
};

/// Recorded arrivals, read as the simulation reaches them.
struct Trace {
  /// Gives nothing at the end. It may throw InputError.
  using Reader = std::function<std::optional<Arrival>()>;

  /// One for each source, destination and operation in it. `sizes` covers the largest, `count` is
  /// the number of its arrivals after `warmup`, and `rate`, `start` and `duration` are unused.
  std::vector<Flow> flows;
  std::function<Reader()> open;
};

struct Scenario {
  std::uint32_t nodes = 2;
  std::vector<Flow> flows;
  std::vector<Trace> traces;
  std::shared_ptr<const Topology> topology;  ///< From a file, with `nodes` nodes.
};

}  // namespace pvrdma::sim
