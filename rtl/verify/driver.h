#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "model/core/fifo.h"
#include "model/core/random.h"
#include "rtl/verify/testbench.h"

namespace pvrdma::cosim {

/// Lets a directed test be written as a sequence of calls. It queues beats at the inputs and
/// answers the reads of consumer indices. After a mismatch every call does nothing.
class Driver {
 public:
  Driver(Testbench& bench, Random& random) : bench_(bench), random_(random) {}

  /// Queues a beat, and clocks nothing.
  void offer(const Beat& beat);
  /// Queues a beat, and clocks until it has been accepted.
  void send(const Beat& beat);
  /// Lets this many cycles pass.
  void wait(Cycle cycles);
  /// Clocks until all that was sent has been dealt with, apart from timers.
  void settle();
  /// The same, with the timers.
  void drain();

  /// Keeps these outputs from being ready.
  void stall(StreamSet outputs) { stalled_ = outputs; }
  /// Whether the other outputs have spells of random back-pressure.
  void set_back_pressure(bool on) { back_pressure_ = on; }
  /// How many entries of a CQ have been read. Until this is called, all that were written.
  void set_consumer(std::uint32_t cq, std::uint64_t position) { consumers_[cq] = position; }
  /// Answers a read that was never made.
  void send_reply(std::uint32_t cq, std::uint64_t position);

 private:
  struct Read {
    IndexRead read;
    Cycle due = 0;
  };

  void edge(Cycle stride);
  void answer_reads();
  bool inputs_wait() const;
  template <typename Condition>
  void clock_until(Condition done, Cycle stride);

  Testbench& bench_;
  Random& random_;
  std::array<Fifo<Beat>, kInputStreams> inputs_;
  Fifo<Read> reads_;
  std::map<std::uint32_t, std::uint64_t> consumers_;
  StreamSet stalled_ = 0;
  bool back_pressure_ = true;
  bool blocked_ = false;  ///< A completion waits for one of the reads.
  std::uint64_t edges_ = 0;
  Cycle quiet_ = 0;  ///< Edges since a beat last moved.
};

}  // namespace pvrdma::cosim
