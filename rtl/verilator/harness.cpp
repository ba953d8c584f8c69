#include "rtl/verilator/harness.h"

#include <verilated.h>
#include <verilated_cov.h>
#include <verilated_vcd_c.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>

#include "posix/temporary.h"
#include "rtl/cosim/rtl_labels.h"
#include "waves/vcd_parser.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {

/// Takes the place of Verilator's VCD file and passes what it reads to the wave writer. Unlike
/// hooking Verilator's trace callbacks, this depends on no detail of its version.
class Harness::Tap : public VerilatedVcdFile {
 public:
  explicit Tap(const RtlOptions& options) : options_(options) {}

  VerilatedVcdC& trace() { return trace_; }

  void dump(Cycle cycle, bool risen) {
    const Time edge = cycle * options_.period;
    const Time at = risen ? edge : edge - std::min(edge, options_.period / 2);
    if (!options_.waves->wants(at) || (dumped_ && at <= dumped_at_)) return;
    options_.waves->advance(edge);
    trace_.dump(at);
    trace_.flush();
    dumped_ = true;
    dumped_at_ = at;
  }

  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* text, ssize_t length) override {
    parser_.feed({text, static_cast<std::size_t>(length)});
    return length;
  }

 private:
  static constexpr std::uint32_t kHidden = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t declare(const std::string& path, unsigned width) const {
    // Verilator's wrapper above the top module only repeats its ports.
    constexpr std::string_view kTop = "pvrdma_slice.";
    const std::size_t top = path.find(kTop);
    if (top == std::string::npos) return kHidden;
    const std::string name = path.substr(top + kTop.size());
    return options_.waves->declare(
        {options_.component, "slice.rtl." + name, width, rtl_labels(name)}, options_.period);
  }

  RtlOptions options_;
  waves::VcdParser parser_{
      [this](const std::string& path, unsigned width) { return declare(path, width); },
      [this](std::uint32_t variable, std::string_view bits, Time at) {
        if (variable != kHidden) options_.waves->change(variable, bits, at);
      }};
  VerilatedVcdC trace_{this};
  bool dumped_ = false;
  Time dumped_at_ = 0;
};

Harness::Harness(const RtlOptions& options) : context_(std::make_unique<VerilatedContext>()) {
  context_->threads(1);
  context_->fatalOnError(false);
  context_->randReset(options.power_up_seed == 0 ? 0 : 2);
  context_->randSeed(static_cast<int>(options.power_up_seed % 0x7FFF'FFFF) + 1);
  const std::string traced = "+traced_cq=" + std::to_string(options.traced_cq);
  std::array<const char*, 2> arguments{"pvrdma-sim", traced.c_str()};
  context_->commandArgs(arguments.size(), arguments.data());
  if (options.waves == nullptr) return;
  context_->traceEverOn(true);
  tap_ = std::make_unique<Tap>(options);
}

Harness::~Harness() = default;

VerilatedContext& Harness::context() const {
  Verilated::threadContextp(context_.get());
  return *context_;
}

VerilatedVcdC* Harness::trace() const { return tap_ ? &tap_->trace() : nullptr; }

void Harness::open_trace() {
  tap_->trace().open("waves");
  tap_->trace().flush();
}

void Harness::close_trace() { tap_.reset(); }

void Harness::dump(Cycle cycle, bool risen) { tap_->dump(cycle, risen); }

void Harness::add_coverage(CoverageCounts& counts) const {
  const posix::Descriptor points = posix::memory_file();
  context().coveragep()->write(points.path().c_str());
  std::ifstream file(points.path());
  // A point is a line "C 'KEY' COUNT".
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("C '")) continue;
    const std::size_t end = line.rfind('\'');
    const std::string key = line.substr(3, end - 3);
    // A bit has toggled once it has gone both ways. Older Verilators count the two as one point.
    const bool both_ways =
        key.find("v_toggle") != std::string::npos && key.find("->") == std::string::npos;
    const unsigned per_hit = both_ways ? 2 : 1;
    counts[key] += std::stoull(line.substr(end + 1)) / per_hit;
  }
}

}  // namespace pvrdma::cosim
