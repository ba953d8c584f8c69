#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/random.h"
#include "sim/workload/channel.h"
#include "sim/workload/popularity.h"
#include "sim/workload/size_mix.h"

namespace pvrdma::sim {

/// What a stream is asked to send, and when.
class Demand {
 public:
  enum class Kind : std::uint8_t { closed_loop, poisson, replay };

  /// `rate` is per second, of a Poisson process over all threads; each has its QPs' share.
  Demand(const Channel& channel, std::uint64_t seed, Kind kind = Kind::closed_loop, double rate = 0,
         std::uint32_t thread = 0);

  void begin(Time at);
  /// When the next request is meant to start. In a closed loop, that is long past; in a replay,
  /// it is kNever until one is added. Poisson arrivals are drawn one by one, so a backlog is free.
  Time next_start() const;
  /// Returns its size.
  std::uint32_t take();
  /// Under random access: which of the thread's QPs gets the next list of requests.
  std::uint32_t draw_qp() { return static_cast<std::uint32_t>(draws_->qps.draw(draws_->random)); }
  /// The next request's place in the working set, or zero if places are taken in turn.
  std::uint32_t draw_place() {
    return draws_ ? static_cast<std::uint32_t>(draws_->places.draw(draws_->random)) : 0;
  }
  void add(Time at, std::uint32_t size) { recorded_.push({at, size}); }

 private:
  struct Recorded {
    Time at = 0;
    std::uint32_t size = 0;
  };

  struct Draws {
    Random random;
    Popularity qps;
    Popularity places;
  };

  void draw_arrival();

  Kind kind_;
  double rate_;
  SizeMix sizes_;
  Random size_random_;
  Random arrival_random_;
  std::unique_ptr<Draws> draws_;
  Time next_ = 0;
  Fifo<Recorded> recorded_;
};

}  // namespace pvrdma::sim
