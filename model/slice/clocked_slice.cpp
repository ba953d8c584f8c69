#include "model/slice/clocked_slice.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/core/input_error.h"
#include "model/slice/doorbell_unit.h"

namespace pvrdma {
namespace {

constexpr auto kRingLabels = std::to_array<std::string_view>(
    {"none", "send", "receive", "shared_receive", "arm", "arm_solicited", "poll", "malformed"});

Moderation moderation_of(const SliceParams& params, Time period) {
  if (params.moderation_count > 1 && params.moderation_time == 0) {
    throw InputError(
        fmt::format("slice.moderation_count is {} but slice.moderation_time is 0: without a time "
                    "limit, the last completions would never be notified",
                    params.moderation_count));
  }
  return {static_cast<std::uint32_t>(params.moderation_count),
          static_cast<std::uint32_t>((params.moderation_time + period - 1) / period)};
}

}  // namespace

ClockedSlice::ClockedSlice(const SliceParams& params, const Scope& scope, SliceClient& client)
    : scope_(scope),
      client_(client),
      period_((kSecond + params.clock / 2) / params.clock),
      moderation_(moderation_of(params, period_)),
      doorbell_usage_(scope, "slice.doorbell"),
      cq_usage_(scope, "slice.cq"),
      ring_signal_(scope.signal("slice.doorbell", 3, kRingLabels)),
      ring_handle_signal_(scope.signal("slice.doorbell_handle", 24)),
      work_handle_signal_(scope.signal("slice.work_handle", 24)),
      slot_signal_(scope.signal("slice.cqe_slot", 22)) {
  scope.count("slice.rtl_cycles", 0);
  scope.count("slice.mismatches", 0);
  for (std::size_t i = 0; i < kStreams; ++i) {
    stream_signals_.push_back(
        scope.signal(fmt::format("slice.{}", name_of(static_cast<Stream>(i))), 1));
  }
  for (std::size_t i = 0; i < kInputStreams; ++i) {
    queue_signals_.push_back(
        scope.signal(fmt::format("slice.{}_queue", name_of(static_cast<Stream>(i))), 24));
  }
}

void ClockedSlice::set_up(const SliceSetup& setup) {
  barriers_.push(
      {ports_[index_of(Stream::uar)].arrived(), ports_[index_of(Stream::completion)].arrived()});
  enqueue(Beat(setup));
}

void ClockedSlice::set_scheduler_ready(bool ready) {
  if (scheduler_.set(ready, next_edge())) wake(next_edge());
}

void ClockedSlice::set_dma_ready(bool ready) {
  if (dma_.set(ready, next_edge())) wake(next_edge());
}

void ClockedSlice::reset() {
  ports_ = {};
  for (const Signal& depth : queue_signals_) depth.set(0, now());
  barriers_.clear();
  outputs_.clear();
}

void ClockedSlice::enqueue(const Beat& beat) {
  const Cycle from = next_edge();
  ports_[index_of(beat.stream)].queue.push({beat, from});
  show_queue(beat.stream);
  show(beat);
  wake(from);
}

Beat ClockedSlice::take(Stream input, Cycle cycle) {
  Port& port = ports_[index_of(input)];
  const Waiting waiting = port.queue.pop();
  if (holds_up_setup(input)) setup_released_ = std::max(setup_released_, cycle + 1);
  ++port.taken;
  show_queue(input);
  if (input == Stream::setup) barriers_.drop_front();
  record(input, cycle - waiting.from);
  return waiting.beat;
}

void ClockedSlice::record(Stream input, Cycle waited) {
  Usage& usage = input <= Stream::setup ? doorbell_usage_ : cq_usage_;
  usage.busy += period_;
  usage.waited += waited * period_;
  ++usage.requests;
}

void ClockedSlice::deliver() {
  // By index and by copy, because the client may call reset(), which empties the list.
  // NOLINTNEXTLINE(modernize-loop-convert)
  for (std::size_t i = 0; i < outputs_.size(); ++i) deliver(Beat(outputs_[i]));
  outputs_.clear();
}

void ClockedSlice::deliver(const Beat& beat) {
  show(beat);
  const Beat::Fields& field = beat.fields;
  switch (beat.stream) {
    case Stream::work: return client_.on_work({static_cast<QueueKind>(field[0]), field[1]});
    case Stream::reject:
      return client_.on_reject({beat.uar(), static_cast<RejectReason>(field[3])});
    case Stream::cqe:
      if (field[2] != 0) return client_.on_cqe_dropped(field[0], field[1]);
      return client_.on_cqe_write(field[0], field[1], field[3], field[4] != 0);
    case Stream::index: return client_.on_index_write(field[0], field[1]);
    case Stream::read: return client_.on_index_read(beat.read());
    case Stream::notify: return client_.on_notify(field[0]);
    case Stream::fault:
      if (static_cast<CqFault>(field[1]) == CqFault::overflow) return client_.on_overflow(field[0]);
      return scope_.diagnose("cq_consumer_index",
                             fmt::format("the consumer index of CQ {} is not between its last "
                                         "value and the producer index, and is ignored",
                                         field[0]),
                             now());
    default: return client_.on_setup_done();
  }
}

void ClockedSlice::show_queue(Stream input) const {
  queue_signals_[index_of(input)].set(ports_[index_of(input)].queue.size(), now());
}

void ClockedSlice::show(const Beat& beat) const {
  if (!Monitor::tracing()) [[likely]] {
    return;
  }
  const Time at = now();
  stream_signals_[index_of(beat.stream)].span(1, at, at);
  if (beat.stream == Stream::uar) {
    ring_signal_.span(static_cast<unsigned>(ring_of(beat.uar())) + 1, at, at + period_);
    ring_handle_signal_.set(beat.uar().data & kUarHandleMask, at);
  } else if (beat.stream == Stream::work) {
    work_handle_signal_.set(beat.fields[1], at);
  } else if (beat.stream == Stream::cqe) {
    slot_signal_.set(beat.fields[3], at);
  }
}

}  // namespace pvrdma
