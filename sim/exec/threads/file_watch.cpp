#include "sim/exec/threads/file_watch.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace pvrdma::exec {

FileWatch::Entry::Entry(FileWatch& watch, posix::Descriptor file, std::uint32_t events,
                        std::function<void()> on_ready)
    : watch_(watch), file_(std::move(file)), number_(watch.entries_made_++) {
  watch_.callbacks_[number_] = std::move(on_ready);
  epoll_event event{.events = events, .data = {.u64 = number_}};
  // It refuses files whose readiness never changes.
  epoll_ctl(watch_.epoll_.get(), EPOLL_CTL_ADD, file_.get(), &event);
}

FileWatch::Entry::~Entry() {
  epoll_ctl(watch_.epoll_.get(), EPOLL_CTL_DEL, file_.get(), nullptr);
  watch_.callbacks_.erase(number_);
}

FileWatch::FileWatch() : epoll_(posix::checked(epoll_create1(EPOLL_CLOEXEC), "epoll")) {}

void FileWatch::check() {
  std::array<epoll_event, 256> events;
  for (int count = 0; (count = epoll_wait(epoll_.get(), events.data(), events.size(), 0)) > 0;) {
    std::vector<std::uint64_t> ready(count);
    std::transform(events.begin(), events.begin() + count, ready.begin(),
                   [](const epoll_event& event) { return event.data.u64; });
    std::ranges::sort(ready);
    for (const std::uint64_t number : ready) {
      const auto found = callbacks_.find(number);
      // A copy, since it may end its own entry.
      if (found != callbacks_.end()) std::function<void()>(found->second)();
    }
  }
}

}  // namespace pvrdma::exec
