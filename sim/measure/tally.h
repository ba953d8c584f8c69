#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "sim/measure/latency_record.h"
#include "sim/measure/load_record.h"
#include "sim/measure/result.h"
#include "sim/measure/slowdown_record.h"

namespace pvrdma::sim {

/// What became of the measured operations of one result.
struct Tally {
  Tally(std::string flow, RequestHook hook) : latency(std::move(flow), std::move(hook)) {}

  /// The first opens the window.
  void issue(Time at, std::uint64_t size) {
    if (issued++ == 0 && on_opening) on_opening();
    issued_bytes += size;
    start = std::min(start, at);
  }
  void complete(std::uint64_t count, std::uint64_t size, Time at) {
    completed += count;
    bytes += count * size;
    extend_to(at);
  }
  void lose(Time at) {
    ++lost;
    extend_to(at);
  }
  void extend_to(Time at) { end = std::max(end, at); }
  Time duration() const { return end > start ? end - start : 0; }

  /// `planned` is the number that the run meant to issue, if it was known.
  void report(Result& result, std::uint64_t planned, bool with_throughput) const;

  std::function<void()> on_opening;
  LatencyRecord latency;
  LoadRecord load;
  SlowdownRecord slowdown;
  Counters errors;
  std::uint64_t issued = 0;
  std::uint64_t issued_bytes = 0;
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t lost = 0;
  std::uint64_t bytes = 0;
  std::uint64_t verified_bytes = 0;
  std::uint64_t landed_bytes = 0;  ///< So far, the warm-up's too.
  /// Of a warm-up, what landed inside the window. Only a trace cannot wait for its warm-up to end.
  std::uint64_t carried = 0;
  std::uint64_t carried_bytes = 0;
  Time start = kNever;
  Time end = 0;
};

}  // namespace pvrdma::sim
