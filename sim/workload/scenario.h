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
/// Of nodes that exchange anything, in one load, flow file or collective.
inline constexpr std::size_t kMaxPairs = 1 << 17;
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

/// What makes a SEND an RPC.
struct RpcReply {
  std::uint64_t size = 64;
  Time service_time = 0;
};

/// Requests from one node to another. Latency runs from the intended start to the completion.
struct Flow {
  std::string name;
  std::uint32_t src = 0;
  std::uint32_t dst = 1;  ///< The same as src for loopback.
  Verb verb = Verb::write;
  std::optional<RpcReply> rpc;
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
  std::string table;      ///< The name by which --set reaches it, if that is not its own.
  std::size_t order = 0;  ///< Of that table, by which results are listed.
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

/// One message, of a load or a flow file, with a QP to itself.
struct Transfer {
  Time at = 0;  ///< From the start of the scenario; never before the previous one.
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  std::uint64_t priority = 0;
  std::uint64_t size = 0;
};

/// Transfers among any number of nodes, which give one result.
struct Traffic {
  /// Gives nothing at the end. It may throw InputError.
  using Reader = std::function<std::optional<Transfer>()>;

  Flow flow;                         ///< Its `src`, `dst`, `rate`, `qps` and `depth` are unused.
  std::optional<std::uint64_t> qps;  ///< For each pair of nodes, at most.
  /// Poisson arrivals, at this share of each source's link, to destinations chosen evenly.
  double load = 0;
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> destinations;
  std::function<Reader()> open;  ///< Or else a file of them.
};

struct Collective {
  enum class Op : std::uint8_t { allreduce, allgather, reduce_scatter, alltoall, broadcast };
  enum class Algorithm : std::uint8_t { ring, tree };
  // As a scenario spells them.
  static const std::vector<std::string>& op_names();
  static const std::vector<std::string>& algorithm_names();

  Flow flow;  ///< Its name, its length, and the settings of its QPs.
  Op op = Op::allreduce;
  Algorithm algorithm = Algorithm::ring;
  std::vector<std::uint32_t> ranks;  ///< Their nodes. The first is the root.
  std::uint64_t size = 0;
  std::uint64_t reduce_rate = 0;  ///< Bits a second that a core adds up; zero for no time.
};

struct Scenario {
  std::uint32_t nodes = 2;
  std::vector<Flow> flows;
  std::vector<Trace> traces;
  std::vector<Traffic> traffics;
  std::vector<Collective> collectives;
  std::shared_ptr<const Topology> topology;  ///< From a file, with `nodes` nodes.
};

}  // namespace pvrdma::sim
