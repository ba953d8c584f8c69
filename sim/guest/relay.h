#pragma once

#include <termios.h>

#include <cstdint>
#include <optional>
#include <string>

#include "sim/guest/poller.h"
#include "sim/guest/stream_socket.h"

namespace pvrdma::sim::guest {

/// Passes one of a guest's output streams on.
class OutputRelay {
 public:
  /// With a prefix it passes whole lines, so that those of two guests do not mix.
  OutputRelay(posix::Descriptor socket, int to, std::string prefix);

  void watch(Poller& poller);
  std::uint64_t received() const { return passed_ + from_.input().size(); }
  /// Passes on a last line that has no end.
  void finish();

 private:
  void pass_on();
  void write(const std::string& text) const;

  StreamSocket from_;
  int to_;
  std::string prefix_;
  std::uint64_t passed_ = 0;
};

/// Passes standard input to a guest. A guest's terminal also gets each key as it is typed, Ctrl-C
/// included, and answers on standard output.
class InputRelay {
 public:
  InputRelay(posix::Descriptor socket, bool is_terminal);
  ~InputRelay();
  InputRelay(const InputRelay&) = delete;
  InputRelay& operator=(const InputRelay&) = delete;

  /// Input is left alone until the first call.
  void watch(Poller& poller);

 private:
  void read_input();

  StreamSocket to_;
  bool is_terminal_;
  bool at_end_ = false;
  std::optional<termios> saved_mode_;
};

}  // namespace pvrdma::sim::guest
