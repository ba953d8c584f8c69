#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

namespace pvrdma::sim::guest {

/// One turn of an event loop: watch(), wait(), dispatch().
class Poller {
 public:
  void watch(int descriptor, short events, std::function<void()> on_ready);
  /// With no limit, waits for ever.
  void wait(std::optional<std::chrono::nanoseconds> limit);
  /// Calls the functions of the descriptors that are ready, and forgets all.
  void dispatch();

 private:
  std::vector<pollfd> watched_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace pvrdma::sim::guest
