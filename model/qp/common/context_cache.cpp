#include "model/qp/common/context_cache.h"

#include <utility>

namespace pvrdma {

ContextCache::ContextCache(QpEnvironment& env, OnArrival on_arrival)
    : resident_(env.params.cache_entries,
                make_replacement(env.params.cache_policy, env.params.cache_entries)),
      hits_(env.scope, "qp.cache_hits"),
      env_(env),
      on_arrival_(std::move(on_arrival)),
      misses_(env.scope, "qp.cache_misses"),
      usage_(env.scope, "qp.context_fetches", env.params.context_fetches) {}

void ContextCache::restart(std::uint32_t handle) {
  if (handle >= qps_.size()) qps_.resize(handle + 1);
  qps_[handle] = {.epoch = qps_[handle].epoch + 1};
}

void ContextCache::miss(std::uint32_t handle, Use use) {
  Entry& entry = qps_[handle];
  const bool on_its_way = entry.wanted != 0;
  entry.wanted |= use;
  if (on_its_way) return;
  ++misses_;
  entry.missed_at = now();
  misses_waiting_.push({handle, entry.epoch, 0, now()});
  start_fetches();
}

void ContextCache::refetch_wqe(std::uint32_t handle, std::uint32_t size) {
  qps_[handle].awaits_wqe = true;
  misses_waiting_.push({handle, qps_[handle].epoch, size, now()});
  start_fetches();
}

void ContextCache::start_fetches() {
  while (!misses_waiting_.empty() && fetches_ < env_.params.context_fetches) {
    const Miss next = misses_waiting_.pop();
    if (!is_wanted(next)) continue;
    ++fetches_;
    ++usage_.requests;
    usage_.waited += now() - next.since;
    const auto context_size = static_cast<std::uint32_t>(env_.params.context_size);
    env_.dma.swap_context(
        next.wqe_size != 0 ? next.wqe_size : context_size, false,
        [this, next, started = now()](const DmaResult&) { on_fetched(next, started); });
  }
}

// Every use changes a context, if only its PSNs, so whatever is evicted is written back. That
// keeps the miss's slot, and not the QP, waiting.
void ContextCache::on_fetched(Miss miss, Time started) {
  const bool evicts = is_wanted(miss) && miss.wqe_size == 0 && resident_.insert(miss.handle);
  const bool writes_back = evicts && env_.params.context_writeback != 0;
  if (writes_back) {
    env_.dma.swap_context(static_cast<std::uint32_t>(env_.params.context_writeback), true,
                          [this, started](const DmaResult&) {
                            end_fetch(started);
                            start_fetches();
                          });
  } else {
    end_fetch(started);
  }
  if (is_wanted(miss)) deliver(miss);
  start_fetches();
}

void ContextCache::end_fetch(Time started) {
  --fetches_;
  usage_.busy += now() - started;
}

void ContextCache::deliver(Miss miss) {
  Entry& entry = qps_[miss.handle];
  entry.arrived_at = now();
  if (miss.wqe_size != 0) {
    entry.awaits_wqe = false;
    if (entry.wanted == 0) entry.missed_at = miss.since;
    return on_arrival_(miss.handle, kReceive);
  }
  const std::uint8_t uses = std::exchange(entry.wanted, 0);
  entry.granted |= uses & (kTransmit | kReceive);
  on_arrival_(miss.handle, uses);
}

void ContextCache::report_miss(std::uint32_t handle, OperationId operation, Stage before) const {
  const Entry& entry = qps_[handle];
  if (entry.arrived_at == 0) return;
  // Both are ignored if the operation has a later milestone.
  if (entry.missed_at < entry.arrived_at)
    env_.scope.milestone(operation, before, entry.missed_at, kNever);
  env_.scope.milestone(operation, Stage::context_fetch, entry.arrived_at);
}

}  // namespace pvrdma
