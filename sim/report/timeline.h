#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <span>
#include <string>

#include "sim/measure/result.h"

namespace pvrdma::sim {

/// Streams requests and their stages in the Trace Event format, which Perfetto opens. A flow is a
/// process there, with as many rows as it has requests in flight.
class Timeline {
 public:
  static constexpr std::uint64_t kMostRequests = 100'000;

  explicit Timeline(const std::string& path);

  void add(const std::string& flow, std::uint64_t bytes, std::span<const Step> steps);
  /// Says so in the name of each flow that was saturated.
  void mark_saturated(std::span<const Result> results);
  /// Whether requests were left out.
  bool is_full() const { return requests_ > kMostRequests; }
  /// Throws std::runtime_error if any write failed.
  void close();

 private:
  struct Track {
    std::size_t process = 0;
    bool saturated = false;
    std::multimap<double, std::size_t> rows;  ///< By the time at which each is free.
  };

  void event(const std::string& members);

  std::ofstream file_;
  std::map<std::string, Track> tracks_;
  std::uint64_t requests_ = 0;
  bool first_event_ = true;
};

}  // namespace pvrdma::sim
