#pragma once

#include <cstdint>
#include <span>

#include "model/core/diagnostic.h"
#include "model/core/operation.h"
#include "model/core/time.h"

namespace pvrdma {

/// The end of one stage of an operation. The stage began at the milestone before it.
struct Milestone {
  OperationId operation;
  Stage stage = Stage::post;
  Time at = 0;
  Time wait = 0;           ///< How much of the stage was queueing.
  std::uint32_t node = 0;  ///< Where the time was spent; for the network, the node that sent.
};

/// What became of one copy of an operation's last packet. Only a datagram reports being received.
enum class Fate : std::uint8_t { duplicated, dropped, received };

/// A change to a piece of model state. `signal` indexes Monitor::signals().
struct SignalChange {
  enum class Kind : std::uint8_t {
    set,
    add,   ///< Adds `value`, in two's complement.
    open,  ///< Shows `value` until every opened span has closed, then zero.
    close,
  };
  std::uint32_t signal = 0;
  Kind kind = Kind::set;
  std::uint64_t value = 0;
  Time at = 0;
};

/// Listens to a simulation, and must not change it. A report may be dated after the present,
/// since fixed delays accumulate as timestamps; a signal change is never dated before it.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_milestone(const Milestone& /*milestone*/) {}
  virtual void on_fate(OperationId /*operation*/, Fate /*fate*/) {}
  virtual void on_signal(const SignalChange& /*change*/) {}
  /// A frame starts onto a node's cable.
  virtual void on_frame(std::span<const std::uint8_t> /*bytes*/, Time /*at*/) {}
  virtual void on_diagnostic(const Diagnostic& /*diagnostic*/) {}
  virtual void on_failure(const Failure& /*failure*/) {}
};

}  // namespace pvrdma
