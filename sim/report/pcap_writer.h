#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/core/observer.h"

struct pcap;
struct pcap_dumper;

namespace pvrdma::sim {

/// Writes every frame that a node sends to a capture file, in order of its first bit, which is its
/// timestamp in simulated nanoseconds. Subscribe it to Monitor::kFrames.
class PcapWriter : public Observer {
 public:
  /// Throws std::runtime_error, which names the file, if it cannot be opened.
  explicit PcapWriter(std::string path);
  ~PcapWriter() override;
  PcapWriter(const PcapWriter&) = delete;
  PcapWriter& operator=(const PcapWriter&) = delete;

  void on_frame(std::span<const std::uint8_t> bytes, Time at) override;
  /// Finishes the file. Throws std::runtime_error, which names it, if any write failed.
  void close();

 private:
  void write_until(Time end);
  void finish();

  std::string path_;
  pcap* capture_;
  pcap_dumper* dumper_ = nullptr;
  int error_ = 0;
  /// Frames are reported ahead of their time, so another node's may yet come before them.
  std::multimap<Time, std::vector<std::uint8_t>> early_;
};

}  // namespace pvrdma::sim
