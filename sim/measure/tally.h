#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "sim/measure/latency_record.h"
#include "sim/measure/load_record.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// What became of the measured operations of one result.
struct Tally {
  Tally(std::string flow, RequestHook hook) : latency(std::move(flow), std::move(hook)) {}

  void issue(Time at, std::uint64_t size) {
    ++issued;
    issued_bytes += size;
    start = std::min(start, at);
  }
  void complete(std::uint64_t count, std::uint64_t size, Time at) {
    completed += count;
    bytes += count * size;
    extend_to(at);
  }
  void extend_to(Time at) { end = std::max(end, at); }
  Time duration() const { return end > start ? end - start : 0; }

  /// `planned` is the number that the run meant to issue, if it was known.
  void report(Result& result, std::uint64_t planned, bool with_throughput) const;

  LatencyRecord latency;
  LoadRecord load;
  Counters errors;
  std::uint64_t issued = 0;
  std::uint64_t issued_bytes = 0;
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t lost = 0;
  std::uint64_t bytes = 0;
  std::uint64_t verified_bytes = 0;
  Time start = kNever;
  Time end = 0;
};

}  // namespace pvrdma::sim
