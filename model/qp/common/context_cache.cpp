#include "model/qp/common/context_cache.h"

#include <utility>

namespace pvrdma {

ContextCache::ContextCache(QpEnvironment& env, OnArrival on_arrival)
    : env_(env),
      on_arrival_(std::move(on_arrival)),
      resident_(env.params.cache_entries),
      hits_(env.scope, "qp.cache_hits"),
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
  misses_waiting_.push({handle, entry.epoch});
  start_fetches();
}

void ContextCache::start_fetches() {
  while (!misses_waiting_.empty() && fetches_ < env_.params.context_fetches) {
    const Miss next = misses_waiting_.pop();
    if (!is_wanted(next)) continue;
    ++fetches_;
    ++usage_.requests;
    usage_.waited += now() - qps_[next.handle].missed_at;
    env_.dma.fetch(DmaPurpose::context, 0, static_cast<std::uint32_t>(env_.params.context_size),
                   [this, next, started = now()](const DmaResult&) {
                     --fetches_;
                     usage_.busy += now() - started;
                     if (is_wanted(next)) fill(next.handle);
                     start_fetches();
                   });
  }
}

void ContextCache::fill(std::uint32_t handle) {
  load(handle);
  Entry& entry = qps_[handle];
  entry.arrived_at = now();
  const std::uint8_t uses = std::exchange(entry.wanted, 0);
  entry.granted |= uses & (kTransmit | kReceive);
  on_arrival_(handle, uses);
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
