#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pvrdma::posix {

/// A child process. It is sent `stop_signal` when this object or this program ends; with 0, it is
/// left to end by itself.
class Subprocess {
 public:
  /// Runs `body` in a fork, which exits with what it returns. If it throws, the fork prints the
  /// cause and exits with 1.
  explicit Subprocess(const std::function<int()>& body, int stop_signal = SIGKILL);
  ~Subprocess() { stop(); }
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  pid_t id() const { return id_; }
  bool has_ended();
  void wait();
  /// Does nothing once it has ended.
  void send(int signal);
  /// Sends the stop signal and waits.
  void stop();

  // These three are for a process that has ended.
  /// Nothing if a signal killed it.
  std::optional<int> exit_code() const;
  /// Nothing if it exited.
  std::optional<int> fatal_signal() const;
  /// "exited with code 1", or "was killed by signal 9 (Killed)".
  std::string fate() const;

 private:
  bool reap(int options);

  pid_t id_;
  int stop_signal_;
  std::optional<int> status_;
};

/// For a subprocess's body: becomes the program, with no signal blocked, or throws
/// std::system_error.
[[noreturn]] void exec(const std::vector<std::string>& command);

enum class Stderr : std::uint8_t { apart, merged };

struct Captured {
  bool succeeded = false;
  std::string out;
  std::string err;  ///< Empty if it was merged into `out`.
};

/// Runs a program to its end, and returns all that it printed.
Captured capture(const std::vector<std::string>& command, Stderr errors);

/// Looks in PATH and in the administrator's folders, unless the name has a slash in it.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace pvrdma::posix
