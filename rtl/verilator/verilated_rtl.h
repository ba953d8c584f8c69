#pragma once

#include <verilated.h>

#include <memory>
#include <mutex>

#include "rtl/cosim/rtl.h"
#include "rtl/verilator/harness.h"
#include "rtl/verilator/pins.h"

namespace pvrdma::cosim {

/// `Model` is the class that Verilator generated.
template <typename Model>
class VerilatedRtl final : public Rtl {
 public:
  static std::unique_ptr<Rtl> make(const RtlOptions& options) {
    // Seeding one context makes every thread seed its generator again, even half-way through
    // drawing a model's state at power-up.
    static std::mutex powering_up;
    const std::scoped_lock lock(powering_up);
    return std::make_unique<VerilatedRtl>(options);
  }

  explicit VerilatedRtl(const RtlOptions& options)
      : harness_(options), context_(harness_.context()), top_(&context_), period_(options.period) {
    reset();
#if VM_TRACE
    if (harness_.trace() == nullptr) return;
    top_.trace(harness_.trace(), kTraceDepth);
    harness_.open_trace();
    harness_.dump(0, true);
    tracing_ = true;
#endif
  }

  ~VerilatedRtl() override {
    harness_.context();
    harness_.close_trace();
  }

  void clock(Pins& pins) override { edge(pins, tracing_ && pins.traced); }

  void reset() override {
    Pins pins;
    pins.reset = true;
    edge(pins, false);
  }

  void add_coverage(CoverageCounts& counts) override { harness_.add_coverage(counts); }

 private:
  static constexpr int kTraceDepth = 99;

  void edge(Pins& pins, bool traced) {
    Verilated::threadContextp(&context_);
    context_.time(pins.cycle * period_);
    drive(top_, pins);
    top_.clk_i = 0;
    top_.eval();
    sample_before_edge(top_, pins);
    if (traced) harness_.dump(pins.cycle, false);
    top_.clk_i = 1;
    top_.eval();
    sample_after_edge(top_, pins);
    if (traced) harness_.dump(pins.cycle, true);
    pins.stopped = context_.gotFinish();
  }

  Harness harness_;
  VerilatedContext& context_;
  Model top_;
  Time period_;
  bool tracing_ = false;
};

}  // namespace pvrdma::cosim
