#pragma once

#include "model/slice/streams.h"

namespace pvrdma {

/// A ready input of the slice, as its clock edges sample it. It starts high, and answers only for
/// the present edge and later ones.
class ReadyLine {
 public:
  /// `from` is the next edge. Returns whether the line rises.
  bool set(bool ready, Cycle from) {
    if (ready == ready_) return false;
    if (from != from_) was_ready_ = ready_;
    ready_ = ready;
    from_ = from;
    return ready;
  }

  bool at(Cycle cycle) const { return cycle >= from_ ? ready_ : was_ready_; }
  /// The first edge, from `cycle`, at which it is known to be high, or kNoCycle.
  Cycle high_from(Cycle cycle) const {
    if (at(cycle)) return cycle;
    return ready_ ? from_ : kNoCycle;
  }

 private:
  bool ready_ = true;
  bool was_ready_ = true;
  Cycle from_ = 0;
};

}  // namespace pvrdma
