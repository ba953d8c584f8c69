#include "rtl/verify/latency.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <systemc>

#include "model/core/kernel_time.h"
#include "model/core/monitor.h"
#include "rtl/cosim/rtl_slice_factory.h"
#include "rtl/cosim/timing.h"

namespace pvrdma::cosim {
namespace {

/// From an input to an output. The first two are the doorbell unit's, and the next six the CQ
/// unit's.
enum Path : std::uint8_t {
  kWork,
  kReject,
  kCqe,
  kIndex,
  kRead,
  kNotify,
  kReplyNotify,
  kFault,
  kDone,
  kArmRead,
  kTimerNotify,
  kPaths,
};
constexpr std::array<std::string_view, kPaths> kPathNames{
    "work",         "reject", "cqe",  "index",    "read",        "notify",
    "reply-notify", "fault",  "done", "arm-read", "timer-notify"};

/// kNoCycle for an output that never came.
using Latencies = std::array<Cycle, kPaths>;

constexpr Cycle kProbedTimer = 100;

/// A slice, and a client that notes when each of its outputs comes.
class LatencyProbe : public SliceClient {
 public:
  LatencyProbe(const SliceFactory& factory, const SliceParams& params, const SliceLimits& limits)
      : period_(period_of(params)),
        timeout_(4 * kLongestWait + longest_fill(limits)),
        slice_(factory(params, limits, scope_, *this)) {
    create_cq();
  }

  static Time period_of(const SliceParams& params) {
    return (kSecond + params.clock / 2) / params.clock;
  }

  /// Each of these gives one input and lets the slice finish with it.
  void create_cq() {
    give(Stream::done, [&] { slice_->set_up({ObjectKind::cq, 0, true}); });
  }
  void create_qp() {
    give(Stream::done, [&] { slice_->set_up({ObjectKind::qp, 0, true}); });
  }
  void doorbell(ObjectKind kind, unsigned flag) {
    give({}, [&] { slice_->doorbell({0, static_cast<std::uint32_t>(kind), 1U << flag}); });
  }
  void complete() {
    give({}, [&] { slice_->complete({}); });
  }
  void reply() {
    give({}, [&] { slice_->index_reply({read_, 0}); });
  }
  /// Cycles from the first edge that saw the last input.
  Cycle latency(Stream output) const {
    const Cycle came = came_[index_of(output)];
    return came == kNoCycle ? kNoCycle : came - given_;
  }

  void on_work(QueueWork /*work*/) override { note(Stream::work); }
  void on_reject(const Reject& /*reject*/) override { note(Stream::reject); }
  void on_setup_done() override { note(Stream::done); }
  void on_cqe_write(std::uint32_t /*cq*/, std::uint32_t /*tag*/, std::uint32_t /*slot*/,
                    bool /*phase*/) override {
    note(Stream::cqe);
  }
  void on_cqe_dropped(std::uint32_t /*cq*/, std::uint32_t /*tag*/) override {}
  void on_index_write(std::uint32_t /*cq*/, std::uint32_t /*producer*/) override {
    note(Stream::index);
  }
  void on_index_read(IndexRead read) override {
    read_ = read;
    note(Stream::read);
  }
  void on_notify(std::uint32_t /*cq*/) override { note(Stream::notify); }
  void on_overflow(std::uint32_t /*cq*/) override { note(Stream::fault); }

 private:
  template <typename Input>
  void give(std::optional<Stream> awaited, Input input) {
    came_.fill(kNoCycle);
    given_ = now() / period_ + 1;
    input();
    for (Cycle waited = 0; waited < timeout_; waited += 4 * kLongestWait) {
      sc_core::sc_start(sc_core::sc_time::from_value(4 * kLongestWait * period_));
      if (!awaited || latency(*awaited) != kNoCycle) break;
    }
  }
  void note(Stream output) { came_[index_of(output)] = now() / period_; }

  Time period_;
  Cycle timeout_;
  Monitor monitor_;
  Scope scope_{monitor_, "node.0"};
  std::unique_ptr<Slice> slice_;
  IndexRead read_;
  Cycle given_ = 0;
  std::array<Cycle, kStreams> came_{};
};

Latencies measure(const SliceFactory& factory, SliceParams params, const SliceLimits& limits) {
  Latencies latencies{};
  params.moderation_count = 0;
  params.moderation_time = 0;
  LatencyProbe probe(factory, params, limits);
  probe.create_qp();
  latencies[kDone] = probe.latency(Stream::done);
  probe.doorbell(ObjectKind::qp, 30);
  latencies[kWork] = probe.latency(Stream::work);
  probe.doorbell(ObjectKind::qp, 24);
  latencies[kReject] = probe.latency(Stream::reject);

  // The CQ has one entry, which is never read: it asks at once, owes a wake-up, and then overflows.
  probe.complete();
  latencies[kCqe] = probe.latency(Stream::cqe);
  latencies[kIndex] = probe.latency(Stream::index);
  latencies[kRead] = probe.latency(Stream::read);
  probe.reply();
  probe.doorbell(ObjectKind::cq, 30);
  latencies[kArmRead] = probe.latency(Stream::read);
  probe.reply();
  latencies[kReplyNotify] = probe.latency(Stream::notify);
  probe.complete();
  probe.reply();
  latencies[kFault] = probe.latency(Stream::fault);

  const auto notify = [](LatencyProbe& each) {
    each.create_cq();
    each.doorbell(ObjectKind::cq, 30);
    each.complete();
    return each.latency(Stream::notify);
  };
  latencies[kNotify] = notify(probe);
  params.moderation_time = kProbedTimer * LatencyProbe::period_of(params);
  LatencyProbe moderated(factory, params, limits);
  const Cycle delayed = notify(moderated);
  latencies[kTimerNotify] =
      delayed == kNoCycle || delayed < kProbedTimer ? kNoCycle : delayed - kProbedTimer;
  return latencies;
}

/// A line for each rule of timing that the latencies break.
std::string broken_rules(const Latencies& rtl, const Timing& timing) {
  std::string text;
  for (std::size_t path = 0; timing.stated() && path <= kFault; ++path) {
    const Cycle stated = timing.latency + (path >= kCqe ? timing.cq_extra : 0);
    if (std::max(rtl[path], stated) - std::min(rtl[path], stated) <= timing.tolerance) continue;
    text += fmt::format("{} takes {} cycles (slice.latency_cycles is {})\n", kPathNames[path],
                        rtl[path], stated);
  }
  // A timer's step goes through the pipeline too, which is shorter than any path from port to port.
  const Cycle shortest = *std::min_element(&rtl[kCqe], &rtl[kFault] + 1);
  const Cycle earliest = rtl[kNotify] + (shortest > 1 ? 1 : 0);
  const Cycle latest = rtl[kNotify] + std::max<Cycle>(shortest, 2) - 1;
  if (rtl[kTimerNotify] < earliest || rtl[kTimerNotify] > latest) {
    text += fmt::format("a timer notifies {} cycles beyond its time, and not {} to {}\n",
                        rtl[kTimerNotify], earliest, latest);
  }
  return text;
}

}  // namespace

Check check_latencies(const RtlBuild& build, const SliceParams& params, bool judge) {
  const Latencies rtl = measure(RtlSliceFactory{{build}}, params, build.limits);
  const Latencies tlm = measure(tlm_slice_factory(), params, build.limits);
  Check check{"latency", "streams", false, "cycles in RTL/TLM:"};
  for (std::size_t path = 0; path < kPaths; ++path) {
    const auto cycles = [path](const Latencies& of) {
      return of[path] == kNoCycle ? "-" : std::to_string(of[path]);
    };
    check.summary += fmt::format("{} {} {}/{}", path == 0 ? "" : ",", kPathNames[path], cycles(rtl),
                                 cycles(tlm));
    if (rtl[path] == kNoCycle) {
      check.details += fmt::format("{} did not come when it was due\n", kPathNames[path]);
    }
  }
  if (judge && check.details.empty()) check.details = broken_rules(rtl, timing_of(params, build));
  check.passed = check.details.empty();
  return check;
}

}  // namespace pvrdma::cosim
