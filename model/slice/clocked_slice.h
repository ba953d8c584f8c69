#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"
#include "model/slice/ready_line.h"
#include "model/slice/slice.h"
#include "model/slice/streams.h"

namespace pvrdma {

/// What every implementation of the slice has around it: a clock, a queue at each input, and the
/// way out to the client. Edge N is at N periods. An input is first seen at the edge after its
/// arrival, so one that arrives on an edge does not depend on the order of alarms.
class ClockedSlice : public Slice {
 public:
  void doorbell(UarWrite write) override { enqueue(Beat(write)); }
  void set_up(const SliceSetup& setup) override;
  void complete(SliceCompletion completion) override { enqueue(Beat(completion)); }
  void index_reply(IndexReply reply) override { enqueue(Beat(reply)); }
  void set_scheduler_ready(bool ready) override;
  void set_dma_ready(bool ready) override;
  void reset() override;

 protected:
  /// Throws InputError if the parameters contradict each other.
  ClockedSlice(const SliceParams& params, const Scope& scope, SliceClient& client);

  /// Something may have become possible at edge `from`.
  virtual void wake(Cycle from) = 0;

  Time period() const { return period_; }
  Cycle next_edge() const { return now() / period_ + 1; }
  const Moderation& moderation() const { return moderation_; }

  /// The edge from which an input's first beat is on offer, or kNoCycle.
  Cycle offered_from(Stream input) const {
    const Port& port = ports_[index_of(input)];
    if (port.queue.empty()) return kNoCycle;
    if (input != Stream::setup) return port.queue.front().from;
    return setup_waits() ? kNoCycle : std::max(port.queue.front().from, setup_released_);
  }
  /// There is a set-up, and inputs that came before it have yet to be taken.
  bool setup_waits() const {
    return holds_up_setup(Stream::uar) || holds_up_setup(Stream::completion);
  }
  const Beat& offer(Stream input) const { return ports_[index_of(input)].queue.front().beat; }
  /// The slice accepts the offer at edge `cycle`.
  Beat take(Stream input, Cycle cycle);
  /// Accounts for an input that was accepted `waited` cycles after it was first on offer.
  void record(Stream input, Cycle waited);

  bool scheduler_ready(Cycle cycle) const { return scheduler_.at(cycle); }
  /// The first edge, from `cycle`, at which the scheduler is known to be ready, or kNoCycle.
  Cycle scheduler_ready_from(Cycle cycle) const { return scheduler_.high_from(cycle); }
  /// The same of the CQ unit's outputs.
  bool dma_ready(Cycle cycle) const { return dma_.at(cycle); }
  Cycle dma_ready_from(Cycle cycle) const { return dma_.high_from(cycle); }

  /// Outputs wait here until deliver(), so that the client never sees a step half done.
  std::vector<Beat>& outputs() { return outputs_; }
  void deliver();
  void show(const Beat& beat) const;

 private:
  struct Waiting {
    Beat beat;
    Cycle from = 0;
  };
  struct Port {
    Fifo<Waiting> queue;
    std::uint64_t taken = 0;
    std::uint64_t arrived() const { return taken + queue.size(); }
  };
  /// How many doorbells and completions came before a set-up, which must not overtake them.
  struct Barrier {
    std::uint64_t doorbells = 0;
    std::uint64_t completions = 0;
  };

  void enqueue(const Beat& beat);
  void show_queue(Stream input) const;
  bool holds_up_setup(Stream input) const {
    if (barriers_.empty()) return false;
    const std::uint64_t taken = ports_[index_of(input)].taken;
    return (input == Stream::uar && taken < barriers_.front().doorbells) ||
           (input == Stream::completion && taken < barriers_.front().completions);
  }
  void deliver(const Beat& beat);

  Scope scope_;
  SliceClient& client_;
  Time period_;
  Moderation moderation_;
  std::array<Port, kInputStreams> ports_;
  Fifo<Barrier> barriers_;
  Cycle setup_released_ = 0;  ///< The edge after the last input that a set-up waited for.
  std::vector<Beat> outputs_;
  ReadyLine scheduler_;
  ReadyLine dma_;
  Meter doorbell_usage_;
  Meter cq_usage_;
  Signal ring_signal_;
  Signal ring_handle_signal_;
  Signal work_handle_signal_;
  Signal slot_signal_;
  std::vector<Signal> stream_signals_;
  std::vector<Signal> queue_signals_;
};

}  // namespace pvrdma
