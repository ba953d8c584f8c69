#include "sim/guest/poller.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "posix/descriptor.h"

namespace pvrdma::sim::guest {

void Poller::watch(int descriptor, short events, std::function<void()> on_ready) {
  watched_.push_back({descriptor, events, 0});
  actions_.push_back(std::move(on_ready));
}

void Poller::wait(std::optional<std::chrono::nanoseconds> limit) {
  const auto ns = limit ? std::max<std::chrono::nanoseconds::rep>(limit->count(), 0) : 0;
  const timespec timeout{ns / std::nano::den, ns % std::nano::den};
  const int result = ppoll(watched_.data(), watched_.size(), limit ? &timeout : nullptr, nullptr);
  if (errno != EINTR) posix::checked(result, "wait for the guests");
}

void Poller::dispatch() {
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    if (watched_[i].revents != 0) actions_[i]();
  }
  watched_.clear();
  actions_.clear();
}

}  // namespace pvrdma::sim::guest
