#include "sim/guest/relay.h"

#include <unistd.h>

#include <array>
#include <string_view>
#include <utility>

namespace pvrdma::sim::guest {

OutputRelay::OutputRelay(posix::Descriptor socket, int to, std::string prefix)
    : from_(std::move(socket)), to_(to), prefix_(std::move(prefix)) {}

void OutputRelay::watch(Poller& poller) {
  from_.watch(poller, [this] { pass_on(); });
}

void OutputRelay::pass_on() {
  constexpr std::size_t kLongestLine = 1 << 16;
  while (!prefix_.empty()) {
    const std::optional<std::string> line = from_.take_line();
    if (!line) break;
    passed_ += line->size() + 1;
    write(prefix_ + *line + "\n");
  }
  if (prefix_.empty() || from_.input().size() > kLongestLine) finish();
}

void OutputRelay::finish() {
  const std::string rest = from_.take_text(from_.input().size());
  passed_ += rest.size();
  if (!rest.empty()) write(prefix_.empty() ? rest : prefix_ + rest + "\n");
}

void OutputRelay::write(const std::string& text) const {
  posix::write_all(to_, text, to_ == STDOUT_FILENO ? "to standard output" : "to standard error");
}

InputRelay::InputRelay(posix::Descriptor socket, bool is_terminal)
    : to_(std::move(socket)), is_terminal_(is_terminal) {}

InputRelay::~InputRelay() {
  if (saved_mode_) tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_mode_);
}

void InputRelay::watch(Poller& poller) {
  if (termios mode{}; is_terminal_ && !saved_mode_ && tcgetattr(STDIN_FILENO, &mode) == 0) {
    saved_mode_ = mode;
    cfmakeraw(&mode);
    // The model's own messages end their lines without a carriage return.
    mode.c_oflag = saved_mode_->c_oflag;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &mode);
  }
  to_.watch(poller, [this] {
    posix::write_all(STDOUT_FILENO, to_.take_text(to_.input().size()), "to standard output");
  });
  if (!at_end_ && to_.unsent() == 0) poller.watch(STDIN_FILENO, POLLIN, [this] { read_input(); });
}

void InputRelay::read_input() {
  std::array<char, 16384> bytes{};
  const ssize_t size = read(STDIN_FILENO, bytes.data(), bytes.size());
  at_end_ = size <= 0;
  if (at_end_) {
    to_.end_output();
  } else {
    to_.send(std::string_view(bytes.data(), size));
  }
}

}  // namespace pvrdma::sim::guest
