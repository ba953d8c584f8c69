#include "posix/subprocess.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <sstream>

#include "posix/descriptor.h"
#include "posix/temporary.h"

namespace pvrdma::posix {

Subprocess::Subprocess(const std::function<int()>& body, int stop_signal)
    : stop_signal_(stop_signal) {
  const pid_t parent = getpid();
  std::fflush(nullptr);
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;

  prctl(PR_SET_PDEATHSIG, stop_signal);
  int code = EXIT_FAILURE;
  try {
    if (getppid() == parent) code = body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pvrdma-sim: %s\n", error.what());
  }
  std::fflush(nullptr);
  _exit(code);
}

bool Subprocess::reap(int options) {
  int status = 0;
  if (!status_ && TEMP_FAILURE_RETRY(waitpid(id_, &status, options)) != 0) status_ = status;
  return status_.has_value();
}

bool Subprocess::has_ended() { return reap(WNOHANG); }

void Subprocess::wait() { reap(0); }

void Subprocess::send(int signal) {
  if (!has_ended()) kill(id_, signal);
}

void Subprocess::stop() {
  send(stop_signal_);
  wait();
}

std::optional<int> Subprocess::exit_code() const {
  const int status = status_.value();
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

std::optional<int> Subprocess::fatal_signal() const {
  const int status = status_.value();
  return WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt;
}

std::string Subprocess::fate() const {
  if (const auto code = exit_code()) return fmt::format("exited with code {}", *code);
  return fmt::format("was killed by signal {} ({})", *fatal_signal(), strsignal(*fatal_signal()));
}

void exec(const std::vector<std::string>& command) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  checked(execvp(arguments[0], arguments.data()), "run '" + command[0] + "'");
  std::abort();
}

Captured capture(const std::vector<std::string>& command, Stderr errors) {
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  Subprocess program(
      [&]() -> int {
        dup2(out.get(), STDOUT_FILENO);
        dup2(errors == Stderr::merged ? out.get() : err.get(), STDERR_FILENO);
        exec(command);
      },
      SIGTERM);
  program.wait();
  return {program.exit_code() == 0, read_file(out.path()), read_file(err.path())};
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const bool is_path = name.find('/') != std::string::npos;
  std::istringstream folders(is_path ? "." : fmt::format("{}:/usr/sbin:/sbin", path ? path : "."));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0 && !is_directory(program)) return absolute(program);
  }
  return std::nullopt;
}

}  // namespace pvrdma::posix
