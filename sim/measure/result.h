#pragma once

// What a simulation returns. Plain data: no wall-clock value, and nothing that was not measured.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/core/observer.h"

namespace pvrdma::sim {

using Counters = std::map<std::string, std::uint64_t>;

/// In nanoseconds. The percentiles are good to 0.1%; the rest is exact.
struct Latency {
  double min = 0;
  double p50 = 0;
  double mean = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
};

struct Quantile {
  double fraction = 0;
  double ns = 0;
};

/// The part of a stage that was spent at one node. The network counts for the node that sent.
struct NodeTime {
  std::uint32_t node = 0;
  double mean_ns = 0;
  double wait_ns = 0;
};

struct StageTime {
  std::string name;
  double mean_ns = 0;
  double wait_ns = 0;                 ///< The part of the mean that was queueing.
  std::optional<std::uint32_t> node;  ///< Where most of it was spent. Old results do not say.
  std::vector<NodeTime> by_node;
};

/// One step of one request, in simulated time.
struct Step {
  std::string stage;
  std::uint32_t node = 0;  ///< Where it was spent.
  double start_ns = 0;
  double end_ns = 0;
  double wait_ns = 0;
  std::uint32_t requester = 0;  ///< For the timeline; results do not store it.
};

using RequestHook =
    std::function<void(const std::string& flow, std::uint64_t bytes, std::span<const Step> steps)>;

struct ResourceUse {
  std::string component;
  std::string name;
  double utilisation = 0;  ///< From 0 to 1.
  double mean_wait_ns = 0;
  std::uint64_t requests = 0;
};

/// PCIe traffic of one kind for each operation, over both hosts.
struct PcieUse {
  std::string name;  ///< Such as "doorbell", "read.send_wqe" or "write.cqe".
  double transactions = 0;
  double bytes = 0;            ///< Without headers.
  std::optional<double> tlps;  ///< Both ways. Old results do not say.
};

struct CacheUse {
  std::string component;
  std::string name;
  std::uint64_t lookups = 0;
  double miss_ratio = 0;
};

/// What holds a result's throughput back.
struct Limit {
  std::string resource;
  std::string at;
  std::string remedy;             ///< KEY=VALUE, for --set.
  std::vector<std::string> ties;  ///< Other resources that are as near their limit.
};

/// Of all flows, from the first one's start to the last one's end.
struct Total {
  double bandwidth_gbps = 0;
  double rate_mpps = 0;
  double duration_ns = 0;
};

/// Of an open-loop flow.
struct Load {
  std::optional<double> offered_mpps;  ///< It takes two arrivals to have a rate.
  double achieved_mpps = 0;
  std::optional<double> offered_gbps;
  double achieved_gbps = 0;
  bool saturated = false;  ///< Its backlog kept growing, so its latency depends on its length.
};

/// Requests within a power of ten of sizes. Slowdown is latency over that on an idle system.
struct SizeGroup {
  std::uint64_t from_bytes = 0;
  std::uint64_t to_bytes = 0;
  std::uint64_t count = 0;
  double mean = 0;
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
  double p50_ns = 0;
  double p99_ns = 0;
};

/// A run over time, in steps of one length.
struct TimeSeries {
  enum Kind : std::uint8_t { kThroughput, kQueue, kRate, kPauses };
  static constexpr std::array kKindNames{"throughput_gbps", "queue_bytes", "rate_gbps",
                                         "pauses_per_ms"};
  struct Line {
    std::string kind;
    std::string name;
    std::vector<double> values;  ///< NaN where there was nothing to measure.
  };

  double start_ns = 0;
  double step_ns = 0;
  std::vector<Line> lines;
};

/// One direction of a cable, over the time of all flows. Its ends are "node.N" or a switch.
struct LinkUse {
  std::string from;
  std::string to;
  double utilisation = 0;
  double mean_queue_bytes = 0;
  std::uint64_t peak_queue_bytes = 0;
  std::uint64_t pauses = 0;  ///< That its sender was asked for.
};

/// One size of a test, or one flow of a scenario.
struct Result {
  std::string test;  ///< For a flow, its operation.
  std::string flow;
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  std::vector<std::pair<std::string, std::variant<bool, std::uint64_t, std::string>>> workload;
  std::uint64_t bytes = 0;  ///< Of a message; the mean, if sizes vary.

  // iterations = completed + failed + lost + unfinished. Warm-up is in none of them.
  std::uint64_t iterations = 0;
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t lost = 0;  ///< Datagrams that something dropped.
  std::uint64_t unfinished = 0;
  std::uint64_t verified_bytes = 0;
  double start_ns = 0;
  double duration_ns = 0;

  std::optional<Latency> latency_ns;
  std::vector<Quantile> distribution;  ///< Points of the cumulative distribution, rising.
  std::optional<double> bandwidth_gbps;
  std::optional<double> rate_mpps;
  std::optional<Load> load;
  std::optional<double> algbw_gbps;  ///< These two are of a collective.
  std::optional<double> busbw_gbps;
  std::vector<SizeGroup> slowdown;  ///< If sizes vary, or a load is stated.

  std::vector<StageTime> stages;       ///< They add up to latency_ns.mean.
  std::vector<StageTime> tail_stages;  ///< Of the slowest 1%.
  std::vector<Step> waterfall;         ///< The first measured request; both legs of a ping-pong.

  Counters errors;  ///< Completions by status, such as RETRY_EXC_ERR.
  /// Of its two nodes and their switch ports in the window, whichever flow they counted for.
  Counters counters;
  std::vector<ResourceUse> resources;  ///< The busiest first.
  /// Empty for a flow that shares a host with another, whose traffic it cannot be told from.
  std::vector<PcieUse> pcie;
  std::vector<CacheUse> caches;
  std::optional<Limit> limit;  ///< Nothing if only the offered load is.
};

/// What a user's own program did.
struct ProgramEnd {
  int exit_code = 0;
  std::string output;  ///< Its beginning, if it is long.
};

struct Outcome {
  /// Kinds: "completion_error", "wrong_data", "stall", "lost_wakeup", "interrupted", "end_of_time",
  /// "setup", "bad_trace", "deadlock", and those of the slice and of programs.
  std::optional<Failure> failure;
  /// Every parameter in the order of declaration, then each node.N.KEY that was set.
  std::vector<std::pair<std::string, std::string>> params;
  std::vector<Result> results;
  std::optional<Total> total;        ///< Of a scenario.
  std::optional<TimeSeries> series;  ///< Likewise.
  std::optional<ProgramEnd> program;
  std::vector<LinkUse> links;                  ///< Likewise.
  std::map<std::string, Counters> components;  ///< Over the whole run, set-up included.
  std::vector<Diagnostic> diagnostics;         ///< The first few.
  std::vector<std::string> warnings;
  /// Why the wave file could not be written; empty if it was.
  std::string wave_error;
  /// The CQ of a mismatch, if the waves show another and the user did not choose it. Not stored.
  std::optional<std::uint32_t> untraced_cq;
  std::string dump;  ///< The QPs at the end, if asked for.
  Time simulated = 0;
  std::uint64_t activations = 0;  ///< Alarm rings while workloads ran.
};

}  // namespace pvrdma::sim
