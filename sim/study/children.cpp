#include "sim/study/children.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <system_error>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/study/interruption.h"

namespace pvrdma::sim {
namespace {

using Status = ChildResult::Status;

constexpr int kWatchMilliseconds = 20;

std::size_t processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

ChildResult attempt(const std::function<std::string()>& work) {
  try {
    return {Status::done, work()};
  } catch (const InputError& error) {
    return {Status::bad_input, error.what()};
  } catch (const std::exception& error) {
    return {Status::error, error.what()};
  }
}

/// Sends the status as one byte, then the text.
[[noreturn]] void be_child(pid_t parent, int pipe, const ChildLimits& limits,
                           const std::function<std::string()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  Interruption::become_child();
  if (limits.cpu_time) {
    const Time micros = std::max<Time>(*limits.cpu_time / kMicrosecond, 1);
    const itimerval timer{.it_value = {.tv_sec = static_cast<time_t>(micros / 1'000'000),
                                       .tv_usec = static_cast<suseconds_t>(micros % 1'000'000)}};
    setitimer(ITIMER_PROF, &timer, nullptr);
  }
  const ChildResult result = attempt(work);
  const std::string message = static_cast<char>(result.status) + result.text;
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0) _exit(EXIT_FAILURE);
    rest.remove_prefix(written);
  }
  std::exit(EXIT_SUCCESS);
}

class Child {
 public:
  Child(std::size_t index, const ChildLimits& limits, const std::function<std::string()>& work)
      : index_(index), limits_(&limits) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
    }
    std::fflush(nullptr);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) be_child(parent, ends[1], limits, work);
    const int cause = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (pid_ < 0) {
      close(pipe_);
      throw std::system_error(cause, std::generic_category(), "cannot start a simulation");
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe_);
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  std::size_t index() const { return index_; }
  int pipe() const { return pipe_; }

  /// Call when the pipe is readable. False once the child has closed it.
  bool receive() {
    std::array<char, 1 << 16> block;
    const ssize_t size = read(pipe_, block.data(), block.size());
    if (size > 0) received_.append(block.data(), size);
    return size > 0;
  }

  void watch() {
    if (Interruption::count() == 1 && !std::exchange(told_to_stop_, true)) {
      Interruption::pass_on(pid_);
    }
    over_memory_ |= limits_->memory && resident_bytes() > *limits_->memory;
    if (over_memory_ || Interruption::count() > 1) kill(pid_, SIGKILL);
  }

  ChildResult finish() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    if (over_memory_) {
      return {Status::memory_limit, fmt::format("the simulation needed more than {} of memory",
                                                format_quantity(*limits_->memory, Unit::size))};
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF && limits_->cpu_time) {
      return {Status::time_limit, fmt::format("the simulation needed more than {} of CPU time",
                                              format_quantity(*limits_->cpu_time, Unit::time))};
    }
    if (WIFSIGNALED(status)) {
      return {Status::crash, fmt::format("the simulation ended on signal {} ({})", WTERMSIG(status),
                                         strsignal(WTERMSIG(status)))};
    }
    if (status != 0 || received_.empty()) {
      return {Status::crash, fmt::format("the simulation ended with exit code {} and no result",
                                         WEXITSTATUS(status))};
    }
    return {static_cast<Status>(received_.front()), received_.substr(1)};
  }

 private:
  std::uint64_t resident_bytes() const {
    std::uint64_t mapped = 0;
    std::uint64_t resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", pid_)) >> mapped >> resident;
    return resident * getpagesize();
  }

  std::size_t index_;
  const ChildLimits* limits_;
  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string received_;
  bool told_to_stop_ = false;
  bool over_memory_ = false;
};

}  // namespace

void run_in_children(std::size_t count, const ChildLimits& limits,
                     const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildResult&)>& done) {
  const Interruption counting;
  const std::size_t parallel = limits.parallel != 0 ? limits.parallel : processors();
  std::list<Child> running;
  for (std::size_t next = 0;;) {
    for (; next < count && running.size() < parallel && Interruption::count() == 0; ++next) {
      running.emplace_back(next, limits, [&work, next] { return work(next); });
    }
    if (running.empty()) return;

    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const Child& child : running) pipes.push_back({.fd = child.pipe(), .events = POLLIN});
    poll(pipes.data(), pipes.size(), kWatchMilliseconds);
    auto child = running.begin();
    for (const pollfd& pipe : pipes) {
      child->watch();
      if (pipe.revents == 0 || child->receive()) {
        ++child;
        continue;
      }
      done(child->index(), child->finish());
      child = running.erase(child);
    }
  }
}

}  // namespace pvrdma::sim
