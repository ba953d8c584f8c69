#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/measure/result.h"
#include "sim/report/slice_tracks.h"
#include "sim/report/trace_event_file.h"

namespace pvrdma::sim {

/// Streams requests and their stages, and what the slices do, for Perfetto. A flow is a process
/// there, with as many rows as it has requests in flight.
class Timeline {
 public:
  static constexpr std::uint64_t kMostRequests = 100'000;

  explicit Timeline(const std::string& path, const std::string& note = "") : file_(path, note) {}

  /// Once the modules are built.
  void attach(Monitor& monitor) { slices_.attach(monitor); }
  void add(const std::string& flow, std::uint64_t bytes, std::span<const Step> steps);
  /// Says so in the name of each flow that was saturated.
  void mark_saturated(std::span<const Result> results);
  /// What was left out.
  std::vector<std::string> warnings() const;
  /// Throws std::runtime_error if any write failed.
  void close();

 private:
  struct Track {
    TraceEventFile::Id process = 0;
    bool saturated = false;
    std::multimap<double, TraceEventFile::Id> rows;  ///< By the time at which each is free.
  };

  TraceEventFile file_;
  SliceTracks slices_{file_};
  std::map<std::string, Track> tracks_;
  std::uint64_t requests_ = 0;
};

}  // namespace pvrdma::sim
