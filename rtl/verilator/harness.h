#pragma once

#include <cstdint>
#include <memory>

#include "model/core/time.h"
#include "rtl/cosim/rtl.h"

class VerilatedContext;
class VerilatedVcdC;

namespace pvrdma::cosim {

/// What a Verilated model needs around it, whatever its ports: a context, and a way into the waves.
class Harness {
 public:
  explicit Harness(const RtlOptions& options);
  ~Harness();
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  /// Also makes it the current context, through which Verilator reports.
  VerilatedContext& context() const;

  /// Null without waves. The model registers with it, and then open_trace() is called.
  VerilatedVcdC* trace() const;
  void open_trace();
  void close_trace();
  /// Records the model's signals at a rising edge, or at the falling edge before it.
  void dump(Cycle cycle, bool risen);

  void add_coverage(CoverageCounts& counts) const;

 private:
  class Tap;
  std::unique_ptr<VerilatedContext> context_;
  std::unique_ptr<Tap> tap_;
};

}  // namespace pvrdma::cosim
