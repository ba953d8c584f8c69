#pragma once

// Runs the real program, as a user's shell would.

#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include "posix/subprocess.h"
#include "posix/temporary.h"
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
  explicit Process(const std::string& command)
      : shell_([&]() -> int {
          dup2(out_.get(), STDOUT_FILENO);
          dup2(err_.get(), STDERR_FILENO);
          setenv("SIM", PVRDMA_SIM_BINARY, 1);
          setenv("SOURCE", PVRDMA_SOURCE_DIR, 1);
          posix::exec({"/bin/sh", "-c", command});
        }) {}

  Finished wait() {
    shell_.wait();
    return {shell_.exit_code().value_or(128 + shell_.fatal_signal().value_or(0)), load(out_.path()),
            load(err_.path())};
  }

  Finished stop(int signal) {
    shell_.send(signal);
    return wait();
  }

 private:
  posix::Descriptor out_ = posix::memory_file();
  posix::Descriptor err_ = posix::memory_file();
  posix::Subprocess shell_;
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
