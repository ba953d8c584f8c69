#pragma once

// A Verilated slice, as the transactor and the bench see it.

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "model/slice/cq_unit.h"
#include "model/slice/streams.h"

namespace pvrdma::waves {
class WaveWriter;
}

namespace pvrdma::cosim {

/// A bit for each stream.
using StreamSet = unsigned;

constexpr StreamSet bit_of(Stream stream) { return 1U << index_of(stream); }

inline constexpr StreamSet kInputs = (1U << kInputStreams) - 1;
inline constexpr StreamSet kOutputs = (1U << kStreams) - 1 - kInputs;

/// Calls `visit` for each stream of the set, in order.
template <typename Visit>
void for_each_stream(StreamSet streams, Visit visit) {
  for (; streams != 0; streams &= streams - 1)
    visit(static_cast<Stream>(std::countr_zero(streams)));
}

// The values of the commit ports.
enum class DoorbellStep : std::uint8_t { none, uar, setup, dequeue, fill, uar_dequeue };
enum class CqStep : std::uint8_t { none, control, completion, reply, timer, fill };

/// The ports at one rising edge. The caller sets the inputs, and Rtl::clock the outputs.
struct Pins {
  Pins() {
    for (std::size_t i = 0; i < kStreams; ++i) beats[i].stream = static_cast<Stream>(i);
  }

  Cycle cycle = 0;
  std::uint32_t epoch = 0;  ///< What now_i was at cycle 0.
  bool reset = false;
  bool traced = true;  ///< If there are waves.
  Moderation moderation;
  StreamSet valid = 0;
  StreamSet ready = 0;
  std::array<Beat, kStreams> beats;
  DoorbellStep doorbell_step = DoorbellStep::none;
  CqStep cq_step = CqStep::none;
  bool idle = false;

  // Just after the edge, with the inputs unchanged.
  bool idle_after = false;
  Cycle wake = kNoCycle;
  bool stopped = false;  ///< An assertion failed, or the RTL called $stop or $finish.

  StreamSet moved() const { return valid & ready; }
  StreamSet stalled() const { return valid & ~ready; }
  Beat& beat(Stream stream) { return beats[index_of(stream)]; }
  const Beat& beat(Stream stream) const { return beats[index_of(stream)]; }
};

struct RtlOptions {
  std::uint32_t power_up_seed = 1;  ///< Of the state before reset. With 0 it is all zeros.
  waves::WaveWriter* waves = nullptr;
  std::string component;  ///< In the waves.
  Time period = 2 * kNanosecond;
  std::uint64_t traced_cq = 0;
};

/// How often each of Verilator's coverage points was hit, by its key in a coverage file.
using CoverageCounts = std::map<std::string, std::uint64_t>;

class Rtl {
 public:
  virtual ~Rtl() = default;
  /// Drives the inputs, samples the outputs, then raises the clock.
  virtual void clock(Pins& pins) = 0;
  /// Resets it at once, between two edges.
  virtual void reset() = 0;
  /// Adds nothing unless it was built for coverage.
  virtual void add_coverage(CoverageCounts& counts) = 0;
};

/// Which of the optional ports the RTL has. In Pins, those that it lacks are always low.
struct OptionalPorts {
  bool idle = true;    ///< idle_o and both wake ports: a stopped clock needs them to start again.
  bool commit = true;  ///< Both commit ports.
};

/// The RTL, compiled with one set of parameters.
struct RtlBuild {
  std::string_view name;
  SliceLimits limits;
  std::uint32_t timers = 0;
  /// The instance has been reset.
  std::unique_ptr<Rtl> (*make)(const RtlOptions&) = nullptr;
  OptionalPorts ports;
  Cycle cq_extra_cycles = 0;  ///< What the RTL says that its CQ unit takes beyond the other.
};

/// The build that simulations use.
const RtlBuild& large_rtl();
/// A build small enough for random stimulus to fill its tables, with coverage.
const RtlBuild& small_rtl();

}  // namespace pvrdma::cosim
