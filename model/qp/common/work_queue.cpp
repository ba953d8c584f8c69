#include "model/qp/common/work_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma {

void WorkQueue::attach(const HostRing* ring) {
  ring_ = ring;
  ++epoch_;
  state_ = {};
}

void WorkQueue::note_doorbell(std::optional<std::uint32_t> producer) {
  state_.doorbell_index = producer;
}

void WorkQueue::on_doorbell(DoorbellTimes times) {
  if (broken()) return;
  state_.latest_doorbell = times;
  if (state_.doorbell_index) {
    // An index that a fetch has overtaken looks corrupt, so only memory can say that one is.
    if (const std::optional<std::uint32_t> count =
            count_of(*state_.doorbell_index, state_.posted)) {
      learn(*count, times, nullptr);
      return;
    }
  }
  read_index(times);
}

void WorkQueue::read_index(DoorbellTimes times) {
  if (broken()) return;
  state_.latest_doorbell = times;
  state_.index_wanted = state_.index_fetches >= env_.params.index_fetches;
  if (state_.index_wanted) return;
  ++state_.index_fetches;
  slots_.take();
  env_.dma.fetch(
      index_purpose_, ring_->producer_address(), sizeof(std::uint32_t),
      [this, epoch = epoch_, known = state_.posted, times, asked = now()](const DmaResult& result) {
        slots_.give_back();
        if (epoch == epoch_) on_index(known, times, asked, result);
      });
}

std::optional<std::uint32_t> WorkQueue::count_of(std::uint32_t index, std::uint32_t known) const {
  const abi::RingGeometry geometry = ring_->geometry;
  const std::uint32_t count = known + geometry.occupancy(index, known);
  const auto occupancy = static_cast<std::int32_t>(count - state_.released);
  if (!geometry.is_valid(index) || std::cmp_greater(occupancy, geometry.entries))
    return std::nullopt;
  return count;
}

void WorkQueue::on_index(std::uint32_t known, DoorbellTimes times, Time asked,
                         const DmaResult& result) {
  --state_.index_fetches;
  const auto index = abi::load<std::uint32_t>(result.data);
  const std::optional<std::uint32_t> count = count_of(index, known);
  if (result.ok && !count) {
    const abi::RingGeometry geometry = ring_->geometry;
    env_.scope.diagnose(
        "bad_ring_index",
        fmt::format(
            "{}: prod_tail is {}; it must be below {}, and at most {} ahead of cons_head {}",
            name(), index, 2 * geometry.entries, geometry.entries, geometry.index(state_.released)),
        now());
  }
  if (!result.ok || !count) {
    give_up();
    return;
  }
  state_.index_as_of = asked;
  if (state_.index_wanted) read_index(state_.latest_doorbell);
  DmaResult timing = result;
  timing.wait += asked - times.context;
  learn(*count, times, &timing);
}

void WorkQueue::learn(std::uint32_t count, DoorbellTimes times, const DmaResult* index) {
  if (static_cast<std::int32_t>(count - state_.posted) > 0) {
    on_posted(std::exchange(state_.posted, count), count, times, index);
  }
  top_up();
  on_news();
}

std::uint32_t WorkQueue::prefetch_room(std::uint32_t held) const {
  const std::uint64_t window = env_.params.wqe_prefetch;
  const std::uint64_t free = window - std::min<std::uint64_t>(held, window);
  return free >= std::min(env_.params.wqe_batch, window / 2) ? static_cast<std::uint32_t>(free) : 0;
}

bool WorkQueue::claim_pushed(std::uint32_t producer) {
  if (broken() || state_.arrived != state_.requested || room() == 0) return false;
  if (count_of(producer, state_.requested) != state_.requested + 1) return false;
  if (state_.posted == state_.requested) ++state_.posted;
  state_.arrived = ++state_.requested;
  return true;
}

void WorkQueue::top_up() {
  if (state_.requested == state_.posted || broken()) return;
  for (std::uint32_t wanted = std::min(room(), state_.posted - state_.requested); wanted > 0;) {
    const std::uint32_t first = state_.requested;
    const std::uint32_t count = std::min({wanted, ring_->contiguous_entries(first),
                                          static_cast<std::uint32_t>(env_.params.wqe_batch)});
    state_.requested += count;
    wanted -= count;
    on_requested(first, state_.requested);
    const std::uint64_t address = ring_->entry_address(first);
    env_.dma.fetch(
        wqe_purpose_, address, count * ring_->stride,
        [this, epoch = epoch_](const DmaResult& result) {
          if (epoch == epoch_) on_wqes(result);
        },
        packed_length(address, count));
  }
}

void WorkQueue::on_wqes(const DmaResult& result) {
  if (!result.ok) {
    give_up();
    return;
  }
  for (std::size_t at = 0; at < result.data.size(); at += ring_->stride) {
    on_wqe(state_.arrived++, result.data.subspan(at, ring_->stride), result.wait);
  }
  on_news();
}

void WorkQueue::release(std::uint32_t count) {
  if (std::exchange(state_.released, count) == count || broken() || !ring_->has_consumer_index)
    return;
  env_.dma.post(index_purpose_, ring_->consumer_address(),
                abi::bytes_of(ring_->geometry.index(count)));
}

void WorkQueue::give_up() {
  ring_ = nullptr;
  ++epoch_;
  state_.index_fetches = 0;
  state_.posted = state_.requested = state_.arrived;
  on_broken();
}

}  // namespace pvrdma
