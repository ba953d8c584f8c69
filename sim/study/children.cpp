#include "sim/study/children.h"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <list>
#include <new>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/descriptor.h"
#include "posix/subprocess.h"
#include "sim/study/interruption.h"

namespace pvrdma::sim {
namespace {

using Status = ChildResult::Status;

constexpr int kWatchMilliseconds = 20;
constexpr int kExitOutOfMemory = 99;

// A child sends one of these for each percent of its work, then its status as a byte, then the
// text.
constexpr char kPercentMark = '.';

/// In a child, its way to its parent.
struct {
  int socket = -1;
  int percent_sent = 0;
} to_parent;

ChildResult attempt(const std::function<std::string()>& work) {
  try {
    return {Status::done, work()};
  } catch (const InputError& error) {
    return {Status::bad_input, error.what()};
  } catch (const std::exception& error) {
    return {Status::error, error.what()};
  }
}

[[noreturn]] void be_child(int socket, const ChildLimits& limits,
                           const std::function<std::string()>& work) {
  to_parent = {.socket = socket};
  // SystemC would catch std::bad_alloc, and report it as a fault of the model.
  std::set_new_handler([] { _exit(kExitOutOfMemory); });
  Interruption::become_child();
  if (limits.cpu_time) {
    const Time micros = std::max<Time>(*limits.cpu_time / kMicrosecond, 1);
    const itimerval timer{.it_value = {.tv_sec = static_cast<time_t>(micros / 1'000'000),
                                       .tv_usec = static_cast<suseconds_t>(micros % 1'000'000)}};
    setitimer(ITIMER_PROF, &timer, nullptr);
  }
  const ChildResult result = attempt(work);
  posix::write_all(socket, std::string(1, static_cast<char>(result.status)), "a result");
  posix::write_all(socket, result.text, "a result");
  std::exit(EXIT_SUCCESS);
}

class Child {
 public:
  Child(std::size_t index, const ChildLimits& limits, const std::function<std::string()>& work)
      : index_(index),
        limits_(&limits),
        process_([&]() -> int { be_child(ends_.second.get(), limits, work); }) {
    ends_.second = {};
  }

  std::size_t index() const { return index_; }
  int socket() const { return ends_.first.get(); }
  double fraction() const { return static_cast<double>(percent_) / 100; }

  /// Call when the socket is readable. False once the child has closed it.
  bool receive() {
    const bool open = posix::read_some(socket(), received_);
    const std::size_t marks = std::min(received_.find_first_not_of(kPercentMark), received_.size());
    percent_ += marks;
    received_.erase(0, marks);
    return open;
  }

  void watch() {
    if (Interruption::count() == 1 && !std::exchange(told_to_stop_, true)) {
      Interruption::pass_on(process_.id());
    }
    over_memory_ |= limits_->memory && resident_bytes() > *limits_->memory;
    if (over_memory_ || Interruption::count() > 1) process_.send(SIGKILL);
  }

  ChildResult finish() {
    process_.wait();
    if (over_memory_) {
      return {Status::memory_limit, fmt::format("the simulation needed more than {} of memory",
                                                format_quantity(*limits_->memory, Unit::size))};
    }
    if (process_.exit_code() == kExitOutOfMemory) {
      return {Status::memory_limit,
              "the simulation needed more memory than its process may have (see ulimit -v)"};
    }
    if (process_.fatal_signal() == SIGPROF && limits_->cpu_time) {
      return {Status::time_limit, fmt::format("the simulation needed more than {} of CPU time",
                                              format_quantity(*limits_->cpu_time, Unit::time))};
    }
    if (process_.exit_code() != 0 || received_.empty()) {
      return {Status::crash, fmt::format("the simulation {}, with no result", process_.fate())};
    }
    const auto status = static_cast<Status>(received_.front());
    received_.erase(0, 1);
    return {status, std::move(received_)};
  }

 private:
  std::uint64_t resident_bytes() const {
    std::uint64_t mapped = 0;
    std::uint64_t resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", process_.id())) >> mapped >> resident;
    return resident * getpagesize();
  }

  std::size_t index_;
  const ChildLimits* limits_;
  std::pair<posix::Descriptor, posix::Descriptor> ends_ = posix::socket_pair();
  posix::Subprocess process_;
  std::size_t percent_ = 0;
  std::string received_;
  bool told_to_stop_ = false;
  bool over_memory_ = false;
};

}  // namespace

std::size_t processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

void run_in_children(std::size_t count, const ChildLimits& limits,
                     const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildResult&)>& done,
                     const ProgressHook& progress) {
  const Interruption counting;
  const std::size_t parallel = limits.parallel != 0 ? limits.parallel : processors();
  std::list<Child> running;
  for (std::size_t next = 0;;) {
    for (; next < count && running.size() < parallel && Interruption::count() == 0; ++next) {
      running.emplace_back(next, limits, [&work, next] { return work(next); });
    }
    if (running.empty()) return;

    std::vector<pollfd> sockets;
    sockets.reserve(running.size());
    for (const Child& child : running) sockets.push_back({.fd = child.socket(), .events = POLLIN});
    poll(sockets.data(), sockets.size(), kWatchMilliseconds);
    double under_way = 0;
    auto child = running.begin();
    for (const pollfd& socket : sockets) {
      child->watch();
      if (socket.revents == 0 || child->receive()) {
        under_way += child++->fraction();
        continue;
      }
      done(child->index(), child->finish());
      child = running.erase(child);
    }
    if (!progress) continue;
    const std::size_t finished = next - running.size();
    progress((static_cast<double>(finished) + under_way) / static_cast<double>(count),
             fmt::format("{} of {} done", finished, count));
  }
}

void report_progress_to_parent(double fraction) {
  // The last percent comes with the result.
  const int percent = std::min(static_cast<int>(100 * fraction), 99);
  if (to_parent.socket < 0 || percent <= to_parent.percent_sent) return;
  const int marks = percent - std::exchange(to_parent.percent_sent, percent);
  posix::write_all(to_parent.socket, std::string(marks, kPercentMark), "the progress");
}

}  // namespace pvrdma::sim
