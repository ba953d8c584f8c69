// The C side of pvrdma_reference_pkg.sv. It needs neither SystemC nor a simulator's headers.

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rtl/cosim/checker.h"

namespace pvrdma::cosim {
namespace {

/// The checker of `verify`, fed with the ports as another bench samples them.
class Reference {
 public:
  explicit Reference(const RtlBuild& build) : build_(build) {}

  void set_beat(const Beat& beat) { pins_.beat(beat.stream) = beat; }

  void reset() { checker_.reset(); }

  /// What is wrong at this edge; empty if nothing is, and after the first time.
  const std::string& edge(std::uint32_t now, Moderation moderation, StreamSet valid,
                          StreamSet ready, DoorbellStep doorbell_step, CqStep cq_step) {
    error_.clear();
    if (failed_) return error_;
    moderation.timers = build_.timers;
    if (!checker_) start(now, moderation);
    // now_i wraps, and jumps over the edges that a bench skips.
    const std::uint32_t elapsed = now - static_cast<std::uint32_t>(pins_.cycle + pins_.epoch);
    if (elapsed == 0) return fail(fmt::format("now_i stands still at {}", now));
    if (moderation.count != pins_.moderation.count ||
        moderation.cycles != pins_.moderation.cycles) {
      return fail("the moderation settings changed without a reset");
    }
    pins_.cycle += elapsed;
    pins_.valid = valid;
    pins_.ready = ready;
    pins_.doorbell_step = doorbell_step;
    pins_.cq_step = cq_step;
    Checker& checker = *checker_;  // NOLINT(bugprone-unchecked-optional-access): started above.
    checker.observe(pins_);
    const std::optional<Mismatch>& mismatch = checker.mismatch();
    return mismatch ? fail(fmt::format("cycle {}, {}", mismatch->cycle, to_string(*mismatch)))
                    : error_;
  }

  /// Null past the last output of the steps that the last edge committed.
  const Beat* predicted(std::size_t index) const {
    if (!checker_ || index >= checker_->scoreboard().decided().size()) return nullptr;
    return &checker_->scoreboard().decided()[index];
  }

  bool drained() const {
    return !checker_ ||
           (checker_->only_timers_remain() && checker_->scoreboard().cqs().timers_running() == 0);
  }

 private:
  void start(std::uint32_t now, const Moderation& moderation) {
    checker_.emplace(build_, moderation, Timing{});
    pins_.moderation = moderation;
    pins_.cycle = 0;
    pins_.epoch = now - 1;
  }

  const std::string& fail(std::string error) {
    failed_ = true;
    error_ = std::move(error);
    return error_;
  }

  RtlBuild build_;
  std::optional<Checker> checker_;
  Pins pins_;
  std::string error_;
  bool failed_ = false;
};

Reference& reference_at(void* handle) { return *static_cast<Reference*>(handle); }

}  // namespace

// The types are those that IEEE 1800's annex H gives the imports.
#pragma GCC visibility push(default)
extern "C" {

void* pvrdma_reference_new(unsigned qps, unsigned cqs, unsigned srqs, unsigned pages,
                           unsigned max_cq_log2, unsigned timers, std::uint8_t has_commit_ports) {
  constexpr unsigned kLargestCqLog2 = 30;
  if (max_cq_log2 > kLargestCqLog2) return nullptr;
  return new Reference({.limits = {qps, cqs, srqs, pages, 1U << max_cq_log2},
                        .timers = timers,
                        .ports = {.commit = has_commit_ports != 0}});
}

void pvrdma_reference_delete(void* handle) { delete &reference_at(handle); }

void pvrdma_reference_reset(void* handle) { reference_at(handle).reset(); }

void pvrdma_reference_beat(void* handle, unsigned stream, unsigned f0, unsigned f1, unsigned f2,
                           unsigned f3, unsigned f4, unsigned f5) {
  if (stream >= kStreams) return;
  reference_at(handle).set_beat(Beat(static_cast<Stream>(stream), f0, f1, f2, f3, f4, f5));
}

const char* pvrdma_reference_edge(void* handle, unsigned now, unsigned moderation_count,
                                  unsigned moderation_cycles, unsigned valid, unsigned ready,
                                  unsigned doorbell_commit, unsigned cq_commit) {
  constexpr StreamSet kAll = kInputs | kOutputs;
  return reference_at(handle)
      .edge(now, {moderation_count, moderation_cycles}, valid & kAll, ready & kAll,
            static_cast<DoorbellStep>(doorbell_commit), static_cast<CqStep>(cq_commit))
      .c_str();
}

std::uint8_t pvrdma_reference_predicted(void* handle, unsigned index, unsigned* stream,
                                        unsigned* f0, unsigned* f1, unsigned* f2, unsigned* f3,
                                        unsigned* f4) {
  const Beat* found = reference_at(handle).predicted(index);
  const Beat beat = found != nullptr ? *found : Beat{};
  *stream = static_cast<unsigned>(beat.stream);
  const std::uint32_t* field = beat.fields.data();
  for (unsigned* out : {f0, f1, f2, f3, f4}) *out = *field++;
  return found != nullptr ? 1 : 0;
}

std::uint8_t pvrdma_reference_drained(void* handle) {
  return reference_at(handle).drained() ? 1 : 0;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace pvrdma::cosim
