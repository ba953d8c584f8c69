#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "waves/wave_file.h"
#include "waves/wave_options.h"

namespace pvrdma::waves {

/// A signal's name in the wave file.
std::string full_name(const SignalInfo& signal);

/// Turns changes, given in order of time, into the VCD text of the chosen window.
class VcdEncoder {
 public:
  struct Change {
    Time at = 0;
    std::uint32_t signal = 0;
    std::string bits;
  };

  /// Every signal starts at zero. Throws InputError if the file cannot be created.
  VcdEncoder(std::vector<SignalInfo> signals, const WaveOptions& options, std::uint64_t max_size);

  /// Takes all the changes of one instant.
  void add(const std::vector<Change>& changes);
  /// Ignores whatever comes after `at`.
  void end_at(Time at) { to_ = std::min(to_, at); }
  bool wants(Time at) const { return at <= to_; }
  /// Holds the last values for `tail`, since a viewer gives the last instant no width.
  /// Returns a warning, or nothing. Throws std::runtime_error if a write failed.
  std::string finish(Time tail);

  const std::vector<SignalInfo>& signals() const { return signals_; }
  Time first_time() const { return from_; }
  Time last_time() const { return written_to_; }

 private:
  void keep(const std::vector<Change>& changes);
  void write(const std::vector<Change>& changes);
  void write_kept();
  void begin();
  std::string declarations() const;
  void append_value(std::string& text, std::uint32_t signal, const std::string& bits) const;

  std::vector<SignalInfo> signals_;
  std::vector<std::string> initial_;  ///< The values at `from_`.
  Time from_;
  Time window_end_;
  Time to_;  ///< Earlier than that after a failure, or when the file is full.
  Time last_;
  std::uint64_t max_size_;
  std::string comment_;
  WaveFile file_;
  std::deque<std::vector<Change>> kept_;  ///< With `last_`, the instants that may be written.
  std::uint64_t kept_size_ = 0;
  Time written_to_ = 0;
  bool begun_ = false;
  std::string warning_;
};

}  // namespace pvrdma::waves
