#include "rtl/verify/driver.h"

#include <fmt/core.h>

#include <algorithm>

namespace pvrdma::cosim {
namespace {

/// A CQ that is over half full asks again after each reply, so prompt ones would halve its rate.
constexpr Cycle kReplyDelay = 48;
/// Without commit ports, not all that is in flight can be seen.
constexpr Cycle kQuietEdges = 32;

}  // namespace

template <typename Condition>
void Driver::clock_until(Condition done, Cycle stride) {
  for (Cycle edges = 0; !bench_.failed() && !done(); ++edges) {
    edge(inputs_wait() || !reads_.empty() ? 1 : stride);
    if (edges > 2 * bench_.timeout()) {
      bench_.fail("idle", "the slice to drain", fmt::format("{} more cycles", edges));
    }
  }
}

void Driver::offer(const Beat& beat) {
  if (!bench_.failed()) inputs_[index_of(beat.stream)].push(beat);
}

void Driver::send(const Beat& beat) {
  offer(beat);
  clock_until([&] { return inputs_[index_of(beat.stream)].empty(); }, 1);
}

void Driver::send_reply(std::uint32_t cq, std::uint64_t position) {
  const CqUnit::Cq state = bench_.checker().cq(cq);
  send(Beat(IndexReply{{cq, state.generation * kReadPurposes}, state.index_at(position)}));
}

void Driver::wait(Cycle cycles) {
  const Cycle& cycle = bench_.pins().cycle;
  for (const Cycle end = cycle + cycles; cycle < end && !bench_.failed();) {
    edge(inputs_wait() || !reads_.empty() ? 1 : end - cycle);
  }
}

void Driver::settle() {
  clock_until(
      [this] {
        return !inputs_wait() && reads_.empty() && quiet_ >= kQuietEdges &&
               bench_.checker().only_timers_remain();
      },
      1);
}

void Driver::drain() {
  back_pressure_ = false;
  clock_until([this] { return !inputs_wait() && reads_.empty() && bench_.drained(); }, kNoCycle);
}

bool Driver::inputs_wait() const {
  return std::ranges::any_of(inputs_, [](const Fifo<Beat>& queue) { return !queue.empty(); });
}

void Driver::answer_reads() {
  while (!reads_.empty() && (blocked_ || reads_.front().due <= bench_.pins().cycle)) {
    const IndexRead read = reads_.pop().read;
    const CqUnit::Cq cq = bench_.checker().cq(read.cq);
    const auto consumer = consumers_.find(read.cq);
    const std::uint64_t position = consumer == consumers_.end() ? cq.written : consumer->second;
    offer(Beat(IndexReply{read, cq.size == 0 ? 0 : cq.index_at(position)}));
  }
  blocked_ = false;
}

void Driver::edge(Cycle stride) {
  Pins& pins = bench_.pins();
  answer_reads();
  pins.valid = 0;
  for_each_stream(kInputs, [&](Stream input) {
    if (inputs_[index_of(input)].empty()) return;
    pins.valid |= bit_of(input);
    pins.beat(input) = inputs_[index_of(input)].front();
  });
  pins.ready = kOutputs & ~stalled_;
  // For 64 edges in 1,024, and then the RTL must not be left to sleep behind a stall.
  if (back_pressure_ && ++edges_ % 1024 < 64) {
    const std::uint64_t bits = random_.bits();
    pins.ready &= static_cast<StreamSet>(bits | bits >> 32);
    stride = 1;
  }
  const Cycle cycle = pins.cycle;
  bench_.edge(stride);

  const StreamSet moved = pins.moved();
  quiet_ = moved == 0 ? quiet_ + 1 : 0;
  for_each_stream(moved & kInputs, [&](Stream input) { inputs_[index_of(input)].drop_front(); });
  if ((moved & bit_of(Stream::read)) != 0) {
    const IndexRead read = pins.beat(Stream::read).read();
    reads_.push({read, cycle + kReplyDelay});
    blocked_ = static_cast<ReadPurpose>(read.token % kReadPurposes) == ReadPurpose::full;
  }
}

}  // namespace pvrdma::cosim
