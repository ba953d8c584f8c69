// Gives the TLM units time. Each unit starts one step a cycle, on the most urgent of its inputs,
// and the step's outputs appear slice.latency_cycles later. The step is decided only then, when
// everything that competed with it is known, so it costs one alarm.

#include <algorithm>
#include <memory>
#include <optional>

#include "model/core/alarm.h"
#include "model/slice/clocked_slice.h"
#include "model/slice/cq_probe.h"
#include "model/slice/cq_unit.h"
#include "model/slice/doorbell_unit.h"
#include "model/slice/slice.h"

namespace pvrdma {
namespace {

class TlmSlice final : public ClockedSlice {
 public:
  TlmSlice(const SliceParams& params, const SliceLimits& limits, const Scope& scope,
           SliceClient& client)
      : ClockedSlice(params, scope, client),
        latency_(params.latency_cycles),
        doorbells_(limits, outputs()),
        cqs_(moderation(), outputs()),
        probe_(scope, params.traced_cq) {}

  void doorbell(UarWrite write) override {
    if (ring_of(write) != Ring::poll || next_doorbell_step() != kNoCycle) {
      ClockedSlice::doorbell(write);
      return;
    }
    // A poll has no output, so with nothing ahead of it, it only has to use up its cycle.
    const Cycle from = next_edge();
    const Cycle start = std::max(from, doorbells_free_);
    doorbells_free_ = start + 1;
    record(Stream::uar, start - from);
    show(Beat(write));
  }

  void reset() override {
    ClockedSlice::reset();
    doorbells_.reset();
    cqs_.reset();
    controls_.clear();
    work_.reset();
    doorbells_free_ = 0;
    skipped_ = false;
    alarm_.cancel();
    probe_.show(cqs_, now());
  }

 private:
  struct Control {
    CqControl control;
    Cycle from = 0;
  };

  void wake(Cycle from) override { schedule(from); }

  Cycle dequeue_from() const { return work_ || doorbells_.waiting() == 0 ? kNoCycle : work_left_; }
  Cycle control_from() const { return controls_.empty() ? kNoCycle : controls_.front().from; }
  Cycle completion_from() const {
    return cqs_.blocked() ? kNoCycle : offered_from(Stream::completion);
  }
  Cycle next_doorbell_step() const {
    return std::max(doorbells_free_, std::min({dequeue_from(), offered_from(Stream::setup),
                                               offered_from(Stream::uar)}));
  }
  Cycle next_cq_step() const {
    return std::min(
        {control_from(), cqs_.next_deadline(), offered_from(Stream::reply), completion_from()});
  }

  void schedule(Cycle earliest) {
    const Cycle start = std::min(next_doorbell_step(), next_cq_step());
    Cycle next = start == kNoCycle ? kNoCycle : std::max(start + latency_, earliest);
    if (work_) next = std::min(next, scheduler_ready_from(earliest));
    if (next != kNoCycle) alarm_.ring_by(next * period());
  }

  void on_edge() {
    const Cycle cycle = now() / period();
    if (cycle >= latency_) {
      step_doorbells(cycle - latency_, cycle);
      hand_over_work(cycle);
      step_cqs(cycle - latency_, cycle);
    }
    deliver();
    schedule(cycle + 1);
  }

  void step_doorbells(Cycle start, Cycle end) {
    if (start < doorbells_free_) return;
    if (dequeue_from() <= start) {
      dequeue(end);
    } else if (offered_from(Stream::setup) <= start) {
      set_up_object(start, end);
    } else if (offered_from(Stream::uar) <= start) {
      const bool unobstructed = !work_ && doorbells_.waiting() == 0;
      if (const auto arm = doorbells_.ring(take(Stream::uar, start).uar())) {
        controls_.push({*arm, end});
      }
      if (unobstructed && doorbells_.waiting() > 0) dequeue(end);
    }
  }

  void set_up_object(Cycle start, Cycle end) {
    const std::uint32_t skipped = doorbells_.skipped_by(offer(Stream::setup).setup());
    if (skipped > 0 && !skipped_) {
      skipped_ = true;
      doorbells_free_ = start + skipped;
      return;
    }
    skipped_ = false;
    controls_.push({doorbells_.set_up(take(Stream::setup, start).setup()), end});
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

  void step_cqs(Cycle start, Cycle end) {
    const Cycle commit = end - 1;
    if (control_from() <= start) {
      cqs_.control(controls_.pop().control);
    } else if (cqs_.next_deadline() <= start) {
      cqs_.expire();
    } else if (offered_from(Stream::reply) <= start) {
      cqs_.reply(take(Stream::reply, start).reply(), commit);
    } else if (completion_from() <= start) {
      cqs_.complete(take(Stream::completion, start).completion(), commit);
    }
    probe_.show(cqs_, now());
  }

  Cycle latency_;
  DoorbellUnit doorbells_;
  CqUnit cqs_;
  CqProbe probe_;
  Fifo<Control> controls_;
  std::optional<Beat> work_;  ///< On offer to the scheduler.
  Cycle work_left_ = 0;       ///< When the offer before it ended.
  Cycle doorbells_free_ = 0;
  bool skipped_ = false;  ///< The first set-up has paid for the handles that it skips.
  Alarm alarm_{[this] { on_edge(); }};
};

}  // namespace

SliceFactory tlm_slice_factory() {
  return
      [](const SliceParams& params, const SliceLimits& limits, const Scope& scope,
         SliceClient& client) { return std::make_unique<TlmSlice>(params, limits, scope, client); };
}

}  // namespace pvrdma
