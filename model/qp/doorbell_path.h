#pragma once

#include <cstdint>
#include <span>

#include "model/core/scope.h"
#include "model/slice/slice.h"

namespace pvrdma {

struct Datapath;
class WorkQueue;

/// Carries BAR2 writes to the slice, and the work that it finds to the queues.
class DoorbellPath {
 public:
  explicit DoorbellPath(Datapath& path);

  void write_uar(std::uint32_t offset, std::span<const std::uint8_t> bytes);
  void on_work(QueueWork work);
  void on_reject(const Reject& reject) const;

  // While too many index fetches are in flight, work stays in the slice.
  void begin_index_fetch();
  void end_index_fetch();

 private:
  void write_indexed(std::uint32_t page, std::uint32_t in_page,
                     std::span<const std::uint8_t> bytes);
  /// The queue that a doorbell is for, if it exists and the page may ring it.
  WorkQueue* owned_queue(const UarWrite& write) const;

  Datapath& path_;
  std::uint64_t index_fetches_ = 0;
  Signal work_signal_;
  Signal handle_signal_;
};

}  // namespace pvrdma
