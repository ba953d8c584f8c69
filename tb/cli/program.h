#pragma once

// Runs the real program, as a user's shell would.

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <utility>

#include "tb/cli/scratch.h"

namespace pvrdma::sim {

struct Finished {
  int code = 0;  ///< As in a shell, 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// A shell command, in which $SIM is the program and $SOURCE the source tree.
class Process {
 public:
  explicit Process(const std::string& command) : pid_(fork()) {
    if (pid_ != 0) return;
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    setenv("SIM", PVRDMA_SIM_BINARY, 1);
    setenv("SOURCE", PVRDMA_SOURCE_DIR, 1);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (pid_ > 0) stop(SIGKILL);
    close(out_);
    close(err_);
  }

  Finished wait() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), content_of(out_),
            content_of(err_)};
  }

  Finished stop(int signal) {
    if (pid_ > 0) kill(pid_, signal);
    return wait();
  }

 private:
  static std::string content_of(int file) { return load("/proc/self/fd/" + std::to_string(file)); }

  int out_ = memfd_create("out", 0);
  int err_ = memfd_create("err", 0);
  pid_t pid_;
};

inline Finished shell(const std::string& command) { return Process(command).wait(); }

inline Finished sim(const std::string& arguments) { return shell("exec \"$SIM\" " + arguments); }

/// Whether the condition came true within two minutes.
template <typename Condition>
bool eventually(const Condition& condition) {
  for (int tries = 0; tries < 24000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

inline std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  return stream << "exit code " << finished.code << "\n" << finished.out << finished.err;
}

MATCHER(Succeeds, "exits 0") { return arg.code == 0; }

MATCHER_P2(Exits, code, cause, "") {
  return arg.code == code && arg.err.find(cause) != std::string::npos;
}

}  // namespace pvrdma::sim
