#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "sim/host/stepping.h"

namespace pvrdma::sim {

/// For std::lock_guard. Unlike sc_mutex, it serves in order of arrival, and sc_main may take it.
class Mutex {
 public:
  /// Blocks, as in stepping.h.
  void lock() {
    const std::uint64_t ticket = queue_.emplace_back(next_ticket_++);
    try {
      if (!run_until([this, ticket] { return queue_.front() == ticket; }))
        throw std::runtime_error("a thread will never return from its call to the driver");
    } catch (...) {
      std::erase(queue_, ticket);
      throw;
    }
  }
  void unlock() { queue_.erase(queue_.begin()); }

 private:
  std::vector<std::uint64_t> queue_;  ///< The holder's ticket, then those that wait.
  std::uint64_t next_ticket_ = 0;
};

}  // namespace pvrdma::sim
