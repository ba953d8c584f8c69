#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"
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
    if (port.queue.empty() || (input == Stream::setup && setup_must_wait())) return kNoCycle;
    return port.queue.front().from;
  }
  const Beat& offer(Stream input) const { return ports_[index_of(input)].queue.front().beat; }
  /// The slice accepts the offer at edge `cycle`.
  Beat take(Stream input, Cycle cycle);
  /// Accounts for an input that was accepted `waited` cycles after it was first on offer.
  void record(Stream input, Cycle waited);

  bool scheduler_ready(Cycle cycle) const { return cycle >= ready_from_ ? ready_ : was_ready_; }
  /// The first edge, from `cycle`, at which the scheduler is known to be ready, or kNoCycle.
  Cycle scheduler_ready_from(Cycle cycle) const;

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
  bool setup_must_wait() const;
  void deliver(const Beat& beat);

  Scope scope_;
  SliceClient& client_;
  Time period_;
  Moderation moderation_;
  std::array<Port, kInputStreams> ports_;
  Fifo<Barrier> barriers_;
  std::vector<Beat> outputs_;
  bool ready_ = true;
  bool was_ready_ = true;
  Cycle ready_from_ = 0;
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
