#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/random.h"
#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// What a stream is asked to send, and when.
class Demand {
 public:
  enum class Kind : std::uint8_t { closed_loop, poisson, replay };

  /// `rate` is per second, of a Poisson process.
  Demand(const Channel& channel, std::uint64_t seed, Kind kind = Kind::closed_loop,
         double rate = 0);

  bool is_open_loop() const { return kind_ != Kind::closed_loop; }
  void begin(Time at);
  /// When the next request is meant to start. In a closed loop, that is long past; in a replay,
  /// it is kNever until one is added. Poisson arrivals are drawn one by one, so a backlog is free.
  Time next_start() const;
  /// Returns its size.
  std::uint32_t take();
  void add(Time at, std::uint32_t size) { recorded_.push({at, size}); }

 private:
  struct Recorded {
    Time at = 0;
    std::uint32_t size = 0;
  };

  std::uint32_t draw_size();
  void draw_arrival();

  Kind kind_;
  double rate_;
  std::vector<SizeRange> sizes_;  ///< Each weight is the sum up to its range.
  Random size_random_;
  Random arrival_random_;
  Time next_ = 0;
  Fifo<Recorded> recorded_;
};

}  // namespace pvrdma::sim
