// Gives the TLM units the RTL's timing. Each unit starts one step a cycle, and its inputs take
// turns. Which step an edge started is worked out only when its outputs could be due, and
// everything that competed with it is known, so it costs one alarm.

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "model/core/alarm.h"
#include "model/slice/clocked_slice.h"
#include "model/slice/cq_pipeline.h"
#include "model/slice/cq_probe.h"
#include "model/slice/doorbell_unit.h"
#include "model/slice/round_robin.h"
#include "model/slice/slice.h"

namespace pvrdma {
namespace {

constexpr Cycle after(Cycle cycle, Cycle cycles) {
  return cycle == kNoCycle ? kNoCycle : cycle + cycles;
}

class TlmSlice final : public ClockedSlice {
 public:
  TlmSlice(const SliceParams& params, const SliceLimits& limits, const Scope& scope,
           SliceClient& client)
      : ClockedSlice(params, scope, client),
        latency_(params.latency_cycles),
        cq_latency_(params.latency_cycles + params.cq_extra_cycles),
        doorbells_(limits, outputs()),
        cqs_(moderation(), cq_latency_),
        probe_(scope, params.traced_cq) {}

  void doorbell(UarWrite write) override {
    if (ring_of(write) != Ring::poll || next_doorbell_step() != kNoCycle || staged_ || control_ ||
        doorbells_.waiting() > 0) {
      ClockedSlice::doorbell(write);
      return;
    }
    // A poll has no output, so with nothing ahead of it, it only has to use up its turn.
    const Cycle from = next_edge();
    const Cycle start = std::max(from, doorbells_free_);
    doorbells_free_ = start + 1;
    doorbell_arbiter_.grant({kNoCycle, start}, start);
    record(Stream::uar, start - from);
    show(Beat(write));
  }

  void reset() override {
    ClockedSlice::reset();
    doorbells_.reset();
    cqs_.reset();
    doorbell_arbiter_ = {};
    cq_arbiter_ = {};
    staged_.reset();
    control_.reset();
    work_.reset();
    doorbells_free_ = 0;
    fills_ = 0;
    alarm_.cancel();
    probe_.show(cqs_.unit(), now());
  }

 private:
  // The arbiters' ports.
  enum DoorbellPort : std::uint8_t { kSetup, kUar, kDoorbellPorts };
  enum CqPort : std::uint8_t { kControl, kTimer, kReply, kCompletion, kCqPorts };

  struct DoorbellStep {
    enum class Kind : std::uint8_t { dequeue, fill, input };
    Kind kind = Kind::dequeue;
    Beat input;
  };
  struct Control {
    std::optional<CqControl> control;  ///< None for a fill.
    Cycle from = 0;
  };

  void wake(Cycle from) override { schedule(from); }

  Cycle dequeue_from() const { return work_ || doorbells_.waiting() == 0 ? kNoCycle : work_left_; }
  Cycle next_doorbell_step() const {
    return std::max(doorbells_free_, std::min({dequeue_from(), offered_from(Stream::setup),
                                               offered_from(Stream::uar)}));
  }
  std::array<Cycle, kCqPorts> cq_requests() const {
    return {control_ ? control_->from : kNoCycle, cqs_.unit().next_deadline(),
            offered_from(Stream::reply),
            std::max(cqs_.completions_from(), offered_from(Stream::completion))};
  }

  void schedule(Cycle earliest) {
    const Cycle cq_step = cqs_.issue_from(std::ranges::min(cq_requests()));
    Cycle next = std::min(after(cq_step, cq_latency_),
                          cqs_.stalled() ? dma_ready_from(earliest) : cqs_.outputs_from());
    // A step of the CQ unit may be what a staged step, or a set-up behind a completion, waits for.
    next = std::min(next, staged_ ? after(cq_step, 1) : after(next_doorbell_step(), latency_));
    if (setup_waits()) next = std::min(next, after(cq_step, 1 + latency_));
    if (work_) next = std::min(next, scheduler_ready_from(earliest));
    if (next != kNoCycle) alarm_.ring_by(std::max(next, earliest) * period());
  }

  void on_edge() {
    const Cycle cycle = now() / period();
    issue_cq_steps_before(cycle);
    if (!staged_ && cycle >= latency_) issue_doorbell_step(cycle - latency_);
    // Until the CQ unit has taken the last control, the doorbell unit commits nothing.
    if (staged_ && !control_) commit_doorbell_step(cycle);
    hand_over_work(cycle);
    cqs_.hand_over(cycle, dma_ready(cycle), outputs());
    probe_.show(cqs_.unit(), now());
    deliver();
    schedule(cycle + 1);
  }

  void issue_doorbell_step(Cycle start) {
    if (start < doorbells_free_) return;
    if (dequeue_from() <= start) {
      staged_ = DoorbellStep{};
      return;
    }
    const auto port =
        doorbell_arbiter_.grant({offered_from(Stream::setup), offered_from(Stream::uar)}, start);
    if (port == kUar) {
      staged_ = {DoorbellStep::Kind::input, take(Stream::uar, start)};
    } else if (port == kSetup && fills_ < doorbells_.skipped_by(offer(Stream::setup).setup())) {
      ++fills_;
      staged_ = {DoorbellStep::Kind::fill, offer(Stream::setup)};
    } else if (port == kSetup) {
      fills_ = 0;
      staged_ = {DoorbellStep::Kind::input, take(Stream::setup, start)};
    }
  }

  void commit_doorbell_step(Cycle end) {
    const DoorbellStep step = *staged_;
    staged_.reset();
    if (step.kind == DoorbellStep::Kind::dequeue) {
      dequeue(end);
    } else if (step.kind == DoorbellStep::Kind::fill) {
      if (step.input.setup().kind == ObjectKind::cq) control_ = {std::nullopt, end};
    } else if (step.input.stream == Stream::setup) {
      control_ = {doorbells_.set_up(step.input.setup()), end};
    } else {
      const bool unobstructed = !work_ && doorbells_.waiting() == 0;
      if (const auto arm = doorbells_.ring(step.input.uar())) control_ = {arm, end};
      if (unobstructed && doorbells_.waiting() > 0) dequeue(end);
    }
  }

  void dequeue(Cycle end) {
    doorbells_.dequeue();
    work_left_ = end;
    if (outputs().empty()) return;
    work_ = outputs().back();
    outputs().pop_back();
  }

  void hand_over_work(Cycle cycle) {
    if (!work_ || !scheduler_ready(cycle)) return;
    outputs().insert(outputs().begin(), *work_);
    work_.reset();
    work_left_ = cycle;
  }

  void issue_cq_steps_before(Cycle cycle) {
    for (;;) {
      const std::array<Cycle, kCqPorts> requests = cq_requests();
      const Cycle start = cqs_.issue_from(std::ranges::min(requests));
      if (start >= cycle) return;
      const auto port = cq_arbiter_.grant(requests, start);
      if (port == kCompletion) {
        cqs_.complete(take(Stream::completion, start).completion(), start);
      } else if (port == kReply) {
        cqs_.reply(take(Stream::reply, start).reply(), start);
      } else if (port == kTimer) {
        cqs_.expire(start);
      } else if (control_) {
        cqs_.control(control_->control, start);
        control_.reset();
      }
    }
  }

  Cycle latency_;
  Cycle cq_latency_;
  DoorbellUnit doorbells_;
  CqPipeline cqs_;
  CqProbe probe_;
  RoundRobin<kDoorbellPorts> doorbell_arbiter_;
  RoundRobin<kCqPorts> cq_arbiter_;
  std::optional<DoorbellStep> staged_;  ///< Issued, and not yet committed.
  std::optional<Control> control_;      ///< On offer to the CQ unit.
  std::optional<Beat> work_;            ///< On offer to the scheduler.
  Cycle work_left_ = 0;                 ///< When the offer before it ended.
  Cycle doorbells_free_ = 0;
  std::uint32_t fills_ = 0;  ///< For the first set-up, so far.
  Alarm alarm_{[this] { on_edge(); }};
};

}  // namespace

SliceFactory tlm_slice_factory() {
  return
      [](const SliceParams& params, const SliceLimits& limits, const Scope& scope,
         SliceClient& client) { return std::make_unique<TlmSlice>(params, limits, scope, client); };
}

}  // namespace pvrdma
