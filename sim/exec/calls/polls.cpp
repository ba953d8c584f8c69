#include "sim/exec/calls/polls.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "sim/exec/calls/files.h"
#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

constexpr std::uint64_t kMostPolled = 1 << 20;

Time milliseconds_or_never(int count) { return count < 0 ? kNever : count * kMillisecond; }

template <typename Span>
Time duration_or_never(const Thread& thread, std::uint64_t address) {
  return address == 0 ? kNever : duration_of(thread.memory().load<Span>(address));
}

/// Answers with `ready` unless that is zero and there is time left. Returns whether it did.
bool conclude_poll(Scheduler& scheduler, Thread& thread, int ready, Time timeout, Wait wait) {
  wait.deadline = after(thread.call_began, timeout);
  if (ready == 0 && now() < wait.deadline) {
    if (wait.files.empty()) {
      wait.kind = Wait::Kind::sleep;
      wait.what = "sleeps";
    }
    scheduler.block(thread, std::move(wait));
    return false;
  }
  thread.tracee.answer(ready);
  // A file that is always ready can be polled for ever too.
  if (ready != 0) wait.files.clear();
  wait.mask_address = 0;
  scheduler.idle(thread, site_of(thread, ready), IdlePace::Look::poll, std::move(wait));
  return true;
}

/// Fills in `revents`. The result's files are the copies.
Wait look_at(const Thread& thread, std::vector<pollfd>& files) {
  Wait wait;
  std::vector<int> numbers;
  for (pollfd& file : files) {
    file.revents = 0;
    if (file.fd < 0) continue;
    posix::Descriptor copy = Files::copy_of(thread, file.fd);
    pollfd own{copy.get(), file.events, POLLNVAL};
    if (copy) poll(&own, 1, 0);
    file.revents = own.revents;
    if (numbers.size() < 8) numbers.push_back(file.fd);
    wait.files.push_back({std::move(copy), static_cast<std::uint16_t>(file.events)});
  }
  wait.what = fmt::format("polls descriptors {}{}", fmt::join(numbers, ", "),
                          wait.files.size() > numbers.size() ? " and more" : "");
  return wait;
}

void serve_poll(Scheduler& scheduler, Thread& thread) {
  const Call& call = thread.call;
  const bool is_plain = call.number == SYS_poll;
  const Time timeout = is_plain ? milliseconds_or_never(call.integer(2))
                                : duration_or_never<timespec>(thread, call.args[2]);
  const auto count = static_cast<unsigned>(call.args[1]);
  fail_unless(count <= kMostPolled, EINVAL);
  auto files = thread.memory().load_array<pollfd>(call.args[0], count);
  Wait wait = look_at(thread, files);
  wait.mask_address = is_plain ? 0 : call.args[3];
  thread.memory().store_array(call.args[0], files);
  const auto ready = count - std::ranges::count(files, 0, &pollfd::revents);
  conclude_poll(scheduler, thread, static_cast<int>(ready), timeout, std::move(wait));
}

/// The three sets of select().
class DescriptorSets {
 public:
  explicit DescriptorSets(const Thread& thread) : thread_(thread), count_(thread.call.integer(0)) {
    fail_unless(count_ >= 0 && std::cmp_less_equal(count_, kMostPolled), EINVAL);
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      const std::uint64_t address = thread.call.args[1 + set];
      if (address != 0)
        sets_[set] = thread.memory().load_array<std::uint64_t>(address, (count_ + 63) / 64);
    }
  }

  std::vector<pollfd> asked() const {
    std::vector<pollfd> files;
    for (int number = 0; number < count_; ++number) {
      short events = 0;
      for (std::size_t set = 0; set < sets_.size(); ++set) {
        if (!sets_[set].empty() && (sets_[set][number / 64] >> number % 64 & 1) != 0)
          events |= kAsked[set];
      }
      if (events != 0) files.push_back({number, events});
    }
    return files;
  }

  /// Keeps those that are ready, and returns how many.
  int keep(const std::vector<pollfd>& files) {
    int ready = 0;
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      std::ranges::fill(sets_[set], 0);
      for (const pollfd& file : files) {
        fail_unless((file.revents & POLLNVAL) == 0, EBADF);
        if ((file.events & kAsked[set]) == 0 || (file.revents & kCounted[set]) == 0) continue;
        sets_[set][file.fd / 64] |= std::uint64_t{1} << file.fd % 64;
        ++ready;
      }
    }
    return ready;
  }

  void store() const {
    for (std::size_t set = 0; set < sets_.size(); ++set)
      thread_.memory().store_array(thread_.call.args[1 + set], sets_[set]);
  }

 private:
  static constexpr std::array<short, 3> kAsked{POLLIN, POLLOUT, POLLPRI};
  static constexpr std::array<short, 3> kCounted{POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR,
                                                 POLLPRI};

  const Thread& thread_;
  int count_;
  std::array<std::vector<std::uint64_t>, 3> sets_;
};

void serve_select(Scheduler& scheduler, Thread& thread) {
  const Call& call = thread.call;
  const bool is_plain = call.number == SYS_select;
  const Time timeout = is_plain ? duration_or_never<timeval>(thread, call.args[4])
                                : duration_or_never<timespec>(thread, call.args[4]);
  DescriptorSets sets(thread);
  std::vector<pollfd> files = sets.asked();
  Wait wait = look_at(thread, files);
  const int ready = sets.keep(files);
  // One that has hung up but was not asked about reading would wake it again and again.
  for (std::size_t i = files.size(); i-- > 0;) {
    if (files[i].revents != 0) wait.files.erase(wait.files.begin() + static_cast<long>(i));
  }
  if (!is_plain && call.args[5] != 0)
    wait.mask_address = thread.memory().load<std::uint64_t>(call.args[5]);
  if (!conclude_poll(scheduler, thread, ready, timeout, std::move(wait))) return;
  sets.store();
  if (timeout == kNever || timeout == 0) return;
  const timespec left = to_timespec(timeout - std::min(timeout, now() - thread.call_began));
  is_plain ? thread.memory().store(call.args[4], to_timeval(left))
           : thread.memory().store(call.args[4], left);
}

void serve_epoll(Scheduler& scheduler, Thread& thread) {
  constexpr int kMostEvents = 4096;
  const Call& call = thread.call;
  const Time timeout = call.number == SYS_epoll_pwait2
                           ? duration_or_never<timespec>(thread, call.args[3])
                           : milliseconds_or_never(call.integer(3));
  fail_unless(call.integer(2) > 0, EINVAL);
  posix::Descriptor copy = Files::copy_of(thread, call.integer(0));
  std::vector<epoll_event> events(std::min(call.integer(2), kMostEvents));
  const int ready = epoll_wait(copy.get(), events.data(), static_cast<int>(events.size()), 0);
  fail_unless(ready >= 0, errno);
  events.resize(ready);
  thread.memory().store_array(call.args[1], events);
  Wait wait{.what = fmt::format("waits in epoll (descriptor {})", call.integer(0)),
            .mask_address = call.number == SYS_epoll_wait ? 0 : call.args[4]};
  wait.files.push_back({std::move(copy), POLLIN});
  conclude_poll(scheduler, thread, ready, timeout, std::move(wait));
}

}  // namespace

void serve_polls(Supervisor& supervisor) {
  Scheduler& scheduler = supervisor.scheduler();
  supervisor.on({SYS_poll, SYS_ppoll}, [&](Thread& thread) { serve_poll(scheduler, thread); });
  supervisor.on({SYS_select, SYS_pselect6},
                [&](Thread& thread) { serve_select(scheduler, thread); });
  supervisor.on({SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2},
                [&](Thread& thread) { serve_epoll(scheduler, thread); });
}

}  // namespace pvrdma::exec
