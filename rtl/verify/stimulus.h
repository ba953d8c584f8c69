#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/random.h"
#include "rtl/cosim/checker.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

/// Constrained-random traffic on the slice's ports. It runs in phases, each with rates of its own,
/// so that one seed has floods, stalls and quiet spells and not an even mix of them all.
class Stimulus {
 public:
  /// `checker` tells it which consumer indices a driver could have written.
  Stimulus(Random& random, const SliceLimits& limits, const Checker& checker);

  /// Sets the inputs for the next edge, given the pins as the last edge left them.
  void drive(Pins& pins);
  /// From now on it only answers reads, and stalls nothing.
  void drain() { draining_ = true; }
  bool owes_replies() const { return !reads_.empty(); }

 private:
  struct Phase {
    std::uint64_t cycles = 0;
    std::array<double, kStreams> rate{};  ///< Of valid for an input, and of ready for an output.
    double same_handle = 0;
    double cq_doorbell = 0;
    double removal = 0;
    double solicited = 0;
    double illegal = 0;
    double all_read = 0;  ///< That a reply says so.
    double reset = 0;
  };

  void choose_handles(ObjectKind kind, std::uint32_t limit);
  void begin_phase();
  void begin_after_reset();
  void note_transfers(const Pins& pins);
  bool offers(Stream input);
  Beat next_beat(Stream input, bool valid);
  UarWrite doorbell();
  SliceSetup setup(ObjectKind kind, std::uint32_t handle, bool present);
  IndexReply reply(IndexRead read);
  std::uint32_t handle(ObjectKind kind);
  std::uint32_t below(std::uint64_t bound);
  double one_of(std::initializer_list<double> values);

  Random& random_;
  SliceLimits limits_;
  const Checker& checker_;
  std::uint32_t handle_range_;  ///< What the ports can carry.
  std::uint32_t cq_range_;
  std::uint32_t owner_salt_;
  std::array<std::vector<std::uint32_t>, 3> handles_;
  std::array<std::uint32_t, 3> last_handle_{};
  Phase phase_;
  Fifo<SliceSetup> first_setups_;
  Fifo<IndexRead> reads_;
  bool draining_ = false;
};

}  // namespace pvrdma::cosim
