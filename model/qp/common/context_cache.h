#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/core/cache.h"
#include "model/core/fifo.h"
#include "model/qp/common/qp_environment.h"

namespace pvrdma {

/// Which QP contexts are on chip. A miss costs the time and link share of a DMA read, but PVRDMA
/// gives the device no host memory for contexts, so none is touched.
class ContextCache {
 public:
  enum Use : std::uint8_t { kSendDoorbell = 1, kTransmit = 2, kReceive = 4 };
  /// Gets the uses that waited, as a mask.
  using OnArrival = std::function<void(std::uint32_t handle, std::uint8_t uses)>;

  ContextCache(QpEnvironment& env, OnArrival on_arrival);

  /// The handle has a new QP, or its QP has been reset or destroyed.
  void restart(std::uint32_t handle);
  /// After a miss and the context's arrival, the next call succeeds even if the context is evicted
  /// again. So the smallest cache still makes progress.
  bool acquire(std::uint32_t handle, Use use) {
    if (std::uint8_t& granted = qps_[handle].granted; (granted & use) != 0) {
      granted &= static_cast<std::uint8_t>(~use);
      return true;
    }
    if (resident_.find(handle) == nullptr) {
      miss(handle, use);
      return false;
    }
    ++hits_;
    return true;
  }
  bool is_awaited(std::uint32_t handle, Use use) const { return (qps_[handle].wanted & use) != 0; }
  /// Reads a WQE of the QP again, in turn with the misses. It arrives as a context for kReceive
  /// does.
  void refetch_wqe(std::uint32_t handle, std::uint32_t size);
  bool awaits_wqe(std::uint32_t handle) const { return qps_[handle].awaits_wqe; }
  /// A command has just worked on the context.
  void load(std::uint32_t handle) { resident_.insert(handle); }
  /// Reports the QP's latest miss, in case it held `operation` up.
  void report_miss(std::uint32_t handle, OperationId operation, Stage before) const;

 private:
  struct Entry {
    std::uint32_t epoch = 0;
    std::uint8_t wanted = 0;
    std::uint8_t granted = 0;
    bool awaits_wqe = false;
    Time missed_at = 0;
    Time arrived_at = 0;
  };
  struct Miss {
    std::uint32_t handle = 0;
    std::uint32_t epoch = 0;
    std::uint32_t wqe_size = 0;  ///< Zero for the context.
    Time since = 0;
  };

  void miss(std::uint32_t handle, Use use);
  bool is_wanted(Miss miss) const { return qps_[miss.handle].epoch == miss.epoch; }
  void start_fetches();
  void on_fetched(Miss miss, Time started);
  void end_fetch(Time started);
  void deliver(Miss miss);

  alignas(kCacheLine) Cache resident_;
  std::vector<Entry> qps_;
  Count hits_;
  QpEnvironment& env_;
  OnArrival on_arrival_;
  Fifo<Miss> misses_waiting_;
  std::uint64_t fetches_ = 0;
  Count misses_;
  Meter usage_;
};

}  // namespace pvrdma
