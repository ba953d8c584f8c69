#include "sim/exec/commands.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <utility>

#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

/// For the other of a pair to finish, once one has failed.
constexpr Time kGrace = kSecond;

std::string fate_of(const Process& process, int status) {
  if (WIFEXITED(status))
    return fmt::format("{} exited with code {}", name_of(process), WEXITSTATUS(status));
  return fmt::format("{} was killed by signal {} ({}){}", name_of(process), WTERMSIG(status),
                     strsignal(WTERMSIG(status)),
                     process.last_fault.empty() ? "" : " at " + process.last_fault);
}

bool has_crashed(int status) {
  constexpr std::uint64_t kCrashes = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
                                     signal_bit(SIGFPE) | signal_bit(SIGABRT) | signal_bit(SIGSYS);
  return WIFSIGNALED(status) && (signal_bit(WTERMSIG(status)) & kCrashes) != 0;
}

}  // namespace

Commands::Commands(Supervisor& supervisor, const std::vector<pid_t>& processes,
                   std::function<void(const RunFailure*)> on_end)
    : supervisor_(supervisor), on_end_(std::move(on_end)), running_(processes) {
  for (std::uint32_t node = 0; node < processes.size(); ++node) {
    Thread& thread = supervisor.adopt(processes[node], node,
                                      "has not started, since nothing on node0 has listened");
    thread.process.program = node == 0 ? "the command" : "the client";
    node == 0 ? supervisor.start(thread) : clients_.push_back(&thread);
  }
  supervisor.listen({.process_ended = [this](Process& process, int status) {
    on_process_ended(process, status);
  }});
}

void Commands::on_listen(std::uint32_t node) {
  if (node != 0) return;
  for (Thread* client : std::exchange(clients_, {})) supervisor_.start(*client);
}

void Commands::on_process_ended(const Process& process, int status) {
  std::erase_if(clients_, [](const Thread* client) { return client->has_ended; });
  if (std::erase(running_, process.id) == 0) {
    if (has_crashed(status)) supervisor_.warn(fate_of(process, status));
    return;
  }
  if (status != 0 && !failure_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    failure_ = {WIFEXITED(status) ? "program_failed" : "program_crashed", fate_of(process, status)};
    if (WIFSIGNALED(status) || !clients_.empty()) return on_end_(&*failure_);
    end_of_grace_.ring_by(now() + kGrace);
  }
  on_listen(0);
  if (running_.empty()) on_end_(failure_ ? &*failure_ : nullptr);
}

}  // namespace pvrdma::exec
