#include "model/qp/context_cache.h"

#include <utility>

#include "model/qp/datapath.h"

namespace pvrdma {

ContextCache::ContextCache(Datapath& path)
    : path_(path),
      resident_(path.params.cache_entries),
      hits_(path.scope, "qp.cache_hits"),
      misses_(path.scope, "qp.cache_misses"),
      usage_(path.scope, "qp.context_fetches", path.params.context_fetches) {}

void ContextCache::miss(Connection& connection, Use use) {
  const bool on_its_way = connection.context_wanted != 0;
  connection.context_wanted |= use;
  if (on_its_way) return;
  ++misses_;
  connection.context_missed_at = now();
  misses_waiting_.push(connection.ref());
  start_fetches();
}

void ContextCache::start_fetches() {
  while (!misses_waiting_.empty() && fetches_ < path_.params.context_fetches) {
    const ConnectionRef ref = misses_waiting_.pop();
    // A context that is not on chip has mostly left the simulator's own caches too.
    if (!misses_waiting_.empty()) Extent::of(*misses_waiting_.front().target).prefetch();
    if (ref.get() == nullptr) continue;
    Extent::of(*ref.get()->qp).prefetch();
    ++fetches_;
    ++usage_.requests;
    usage_.waited += now() - ref.get()->context_missed_at;
    path_.dma.fetch(DmaPurpose::context, 0, static_cast<std::uint32_t>(path_.params.context_size),
                    [this, ref, started = now()](const DmaResult&) {
                      --fetches_;
                      usage_.busy += now() - started;
                      if (Connection* connection = ref.get()) on_arrival(*connection);
                      start_fetches();
                    });
  }
}

void ContextCache::on_arrival(Connection& connection) {
  load(connection);
  connection.context_arrived_at = now();
  const std::uint8_t uses = std::exchange(connection.context_wanted, 0);
  connection.context_granted |= uses & (kTransmit | kReceive);
  if ((uses & kSendDoorbell) != 0)
    connection.send_queue.on_send_doorbell({connection.send_doorbell_at, now()});
  if ((uses & kTransmit) != 0) path_.wake(connection);
  if ((uses & kReceive) != 0) path_.ingress.resume(connection);
}

void ContextCache::report_miss(const Connection& connection, OperationId operation,
                               Stage before) const {
  if (connection.context_arrived_at == 0) return;
  // Both are ignored if the operation has a later milestone.
  if (connection.context_missed_at < connection.context_arrived_at)
    path_.scope.milestone(operation, before, connection.context_missed_at, kNever);
  path_.scope.milestone(operation, Stage::context_fetch, connection.context_arrived_at);
}

}  // namespace pvrdma
