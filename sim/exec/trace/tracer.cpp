#include "sim/exec/trace/tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "posix/descriptor.h"

namespace pvrdma::exec {
namespace {

constexpr Patience kLongestSilence = std::chrono::milliseconds(100);

}  // namespace

Tracer::Tracer(std::function<void()> on_delay) : on_delay_(std::move(on_delay)) {
  sigaddset(&child_signal_, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal_, &mask_before_);
  // An ignored SIGCHLD, which a parent can pass on, is never sent.
  std::signal(SIGCHLD, SIG_DFL);
}

Tracer::~Tracer() { sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }

void Tracer::seize(pid_t process) {
  constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                            PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACEEXEC;
  posix::checked(static_cast<int>(ptrace(PTRACE_SEIZE, process, 0, kOptions)), "ptrace");
}

std::optional<int> Tracer::take(pid_t thread) {
  if (const auto kept = statuses_.extract(thread)) return kept.mapped();
  int status = 0;
  for (pid_t found = 0; (found = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
    if (status >> 16 == PTRACE_EVENT_EXEC) {
      // The thread now has its process's id, but is awaited under its own.
      unsigned long former = 0;
      ptrace(PTRACE_GETEVENTMSG, found, 0, &former);
      found = static_cast<pid_t>(former);
    }
    if (found == thread) return status;
    statuses_[found] = status;
  }
  return std::nullopt;
}

std::optional<int> Tracer::wait_for(pid_t thread, Patience patience) {
  for (;;) {
    if (const std::optional<int> status = take(thread)) return status;
    if (patience == Patience::zero()) return std::nullopt;
    const Patience nap = std::min(patience, kLongestSilence);
    const timespec limit{.tv_nsec = std::chrono::nanoseconds(nap).count()};
    if (sigtimedwait(&child_signal_, nullptr, &limit) >= 0) continue;
    if (errno == EAGAIN) patience -= nap;
    if (on_delay_) on_delay_();
  }
}

int Tracer::wait(pid_t thread) { return *wait_for(thread, Patience::max()); }

}  // namespace pvrdma::exec
