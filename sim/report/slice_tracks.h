#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "sim/report/trace_event_file.h"

namespace pvrdma::sim {

/// Puts each node's slice on the timeline: a track for each stream with a mark for each transfer,
/// and a counter for the queue before each input.
class SliceTracks : private Observer {
 public:
  static constexpr std::uint64_t kMostEvents = 1'000'000;

  explicit SliceTracks(TraceEventFile& file) : file_(file) {}

  /// Once the modules are built.
  void attach(Monitor& monitor);
  /// Whether events were left out.
  bool is_full() const { return events_ > kMostEvents; }

 private:
  struct Track {
    enum class Kind : std::uint8_t { none, transfers, depth };
    Kind kind = Kind::none;
    std::string name;
    std::string node;
    std::uint64_t depth = 0;
    TraceEventFile::Id thread = 0;  ///< Zero until its first event, so that none is empty.
  };

  void on_signal(const SignalChange& change) override;
  TraceEventFile::Id process_of(const std::string& node);

  TraceEventFile& file_;
  std::vector<Track> tracks_;  ///< By signal.
  std::map<std::string, TraceEventFile::Id> processes_;
  std::uint64_t events_ = 0;
};

}  // namespace pvrdma::sim
