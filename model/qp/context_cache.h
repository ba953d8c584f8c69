#pragma once

#include <cstdint>

#include "model/core/fifo.h"
#include "model/core/lru_cache.h"
#include "model/core/scope.h"
#include "model/qp/connection.h"

namespace pvrdma {

/// Which QP contexts are on chip. A miss costs the time and link share of a DMA read, but PVRDMA
/// gives the device no host memory for contexts, so none is touched.
class ContextCache {
 public:
  enum Use : std::uint8_t { kSendDoorbell = 1, kTransmit = 2, kReceive = 4 };

  explicit ContextCache(Datapath& path);

  /// On a miss, the user is resumed when the context arrives, and its next call then succeeds even
  /// if the context is evicted again. So the smallest cache still makes progress.
  bool acquire(Connection& connection, Use use) {
    if ((connection.context_granted & use) != 0) {
      connection.context_granted &= static_cast<std::uint8_t>(~use);
      return true;
    }
    if (resident_.find(connection.qp->handle) == nullptr) {
      miss(connection, use);
      return false;
    }
    ++hits_;
    return true;
  }
  /// A command has just worked on the context.
  void load(const Connection& connection) { resident_.insert(connection.qp->handle); }
  /// Reports the connection's latest miss, in case it held `operation` up.
  void report_miss(const Connection& connection, OperationId operation, Stage before) const;

 private:
  void miss(Connection& connection, Use use);
  void start_fetches();
  void on_arrival(Connection& connection);

  Datapath& path_;
  LruCache resident_;
  Fifo<ConnectionRef> misses_waiting_;
  std::uint64_t fetches_ = 0;
  Count hits_;
  Count misses_;
  Meter usage_;
};

}  // namespace pvrdma
