#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pvrdma::sim::guest {

/// A process that outlives neither this object nor this program.
class Child {
 public:
  /// Runs `body` in a fork, which exits with what it returns. `stop_signal` is what ends it.
  explicit Child(const std::function<int()>& body, int stop_signal = SIGKILL);
  ~Child() { stop(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  bool has_ended();
  void wait();
  void stop();
  /// Once it has ended: its exit code, or nothing if a signal killed it.
  std::optional<int> exit_code() const;
  /// Once it has ended: "exited with code 1", or "was killed by signal 9 (Killed)".
  std::string fate() const;

 private:
  bool reap(int options);

  pid_t id_;
  int stop_signal_;
  std::optional<int> status_;
};

/// For a child's body: becomes the program, with no signal blocked, or throws std::system_error.
[[noreturn]] void become(const std::vector<std::string>& command);

/// All that a program prints.
std::string output_of(const std::vector<std::string>& command);

/// Looks in PATH and in the administrator's folders, unless the name has a slash in it.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace pvrdma::sim::guest
