#include "sim/guest/child.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <sstream>

#include "model/core/input_error.h"
#include "sim/guest/descriptor.h"

namespace pvrdma::sim::guest {

Child::Child(const std::function<int()>& body, int stop_signal) : stop_signal_(stop_signal) {
  const pid_t parent = getpid();
  std::fflush(nullptr);
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;

  prctl(PR_SET_PDEATHSIG, stop_signal);
  int code = EXIT_FAILURE;
  try {
    if (getppid() == parent) code = body();
  } catch (const std::exception& error) {
    fmt::print(stderr, "pvrdma-sim: {}\n", error.what());
    if (dynamic_cast<const InputError*>(&error) != nullptr) code = 2;
  }
  std::fflush(nullptr);
  _exit(code);
}

bool Child::reap(int options) {
  int status = 0;
  if (!status_ && TEMP_FAILURE_RETRY(waitpid(id_, &status, options)) != 0) status_ = status;
  return status_.has_value();
}

bool Child::has_ended() { return reap(WNOHANG); }

void Child::wait() { reap(0); }

void Child::stop() {
  if (!has_ended()) kill(id_, stop_signal_);
  wait();
}

std::optional<int> Child::exit_code() const {
  const int status = status_.value();
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

std::string Child::fate() const {
  if (const auto code = exit_code()) return fmt::format("exited with code {}", *code);
  const int signal = WTERMSIG(status_.value());
  return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

void become(const std::vector<std::string>& command) {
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

std::string output_of(const std::vector<std::string>& command) {
  auto ends = socket_pair();
  const Child child([&]() -> int {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(ends.second.get(), stream);
    become(command);
  });
  ends.second = {};
  std::string output;
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = read(ends.first.get(), bytes.data(), bytes.size())) > 0;) {
    output.append(bytes.data(), size);
  }
  return output;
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

}  // namespace pvrdma::sim::guest
