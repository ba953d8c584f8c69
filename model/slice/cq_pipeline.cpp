#include "model/slice/cq_pipeline.h"

namespace pvrdma {

void CqPipeline::control(const std::optional<CqControl>& control, Cycle start) {
  const bool was_blocked = unit_.blocked();
  if (control) unit_.control(*control);
  issued(start, was_blocked);
}

void CqPipeline::expire(Cycle start) {
  unit_.expire();
  issued(start, unit_.blocked());
}

void CqPipeline::reply(IndexReply reply, Cycle start) {
  const bool was_blocked = unit_.blocked();
  const CqUnit::Cq before = unit_.state(reply.read.cq);
  unit_.reply(reply, start + latency_ - 1);
  issued(start, was_blocked);
  if (before.size != 0 && !before.overflowed && before.looks_full()) reply_to_full_ = reply.read.cq;
}

void CqPipeline::complete(SliceCompletion completion, Cycle start) {
  // The RTL learns too late that the reply just ahead made room, and holds back the next
  // completion.
  if (reply_to_full_ == completion.cq && !steps_.empty() &&
      steps_.back().end + 1 == start + latency_) {
    completions_from_ = start + 2;
  }
  unit_.complete(completion, start + latency_ - 1);
  issued(start, false);
}

void CqPipeline::issued(Cycle start, bool was_blocked) {
  steps_.push({start + latency_, decided_.size()});
  for (const Beat& beat : decided_) outputs_.push(beat);
  decided_.clear();
  free_from_ = start + 1;
  reply_to_full_.reset();
  if (was_blocked && !unit_.blocked()) completions_from_ = start + latency_;
}

void CqPipeline::hand_over(Cycle cycle, bool ready, std::vector<Beat>& out) {
  if (outputs_from() > cycle) return;
  stalled_ = !ready && steps_.front().outputs > 0;
  if (stalled_) return;
  for (std::size_t left = steps_.pop().outputs; left > 0; --left) out.push_back(outputs_.pop());
  if (outputs_from() <= cycle) resume(cycle);
}

// The oldest step has waited to commit until this edge, and all that follows from it is as late.
void CqPipeline::resume(Cycle cycle) {
  const Cycle stopped = steps_.front().end - 1;
  const Cycle delay = cycle - stopped;
  for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i].end += delay;
  if (completions_from_ > stopped) completions_from_ += delay;
  unit_.delay_timers(stopped, delay);
  free_from_ = cycle;
}

void CqPipeline::reset() {
  unit_.reset();
  steps_.clear();
  outputs_.clear();
  stalled_ = false;
  completions_from_ = 0;
  reply_to_full_.reset();
}

}  // namespace pvrdma
