#include "sim/guest/guest.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <utility>

#include "sim/guest/listener.h"
#include "sim/guest/share.h"

namespace pvrdma::sim::guest {

Guest::Guest(const GuestOptions& options, std::uint32_t index, std::filesystem::path folder)
    : options_(options),
      folder_(std::move(folder)),
      machine_{.index = index, .has_adapter = !options.soft_roce.contains(index)} {
  write_share(folder_ / kShareFolder, options, index);
}

posix::Descriptor Guest::socket_to_qemu(int& qemus_end) {
  auto [ours, theirs] = posix::socket_pair();
  qemus_end = theirs.get();
  qemus_ends_.push_back(std::move(theirs));
  return std::move(ours);
}

posix::Descriptor Guest::add_port(const char* name, bool is_terminal) {
  machine_.ports.push_back({name, -1, is_terminal});
  return socket_to_qemu(machine_.ports.back().socket);
}

ModelSockets::Guest Guest::connect_model(DeviceProtocol protocol) {
  ModelSockets::Guest sockets{.netdev = socket_to_qemu(machine_.netdev)};
  if (!machine_.has_adapter) return sockets;
  if (protocol == DeviceProtocol::vfio_user) {
    sockets.device = listen_at(folder_ / kVfioSocket);
  } else {
    sockets.device = socket_to_qemu(machine_.device);
    sockets.qtest = socket_to_qemu(machine_.qtest);
  }
  return sockets;
}

void Guest::boot(const Qemu& qemu, const std::filesystem::path& image) {
  const bool speaks_alone = options_.guests == 1 || options_.command.empty();
  const std::string prefix = speaks_alone ? "" : fmt::format("[{}] ", machine_.index);
  const bool terminal = has_terminal(options_, machine_.index);
  machine_.image = image;
  control_ = StreamSocket(add_port("control"));
  barrier_ = StreamSocket(add_port("barrier"));
  output_.emplace(add_port("output"), STDOUT_FILENO, prefix);
  error_.emplace(add_port("error"), STDERR_FILENO, prefix);
  if (machine_.index == 0) input_.emplace(add_port("input", terminal), terminal);
  int console = -1;
  console_ = StreamSocket(socket_to_qemu(console));

  qemu_.emplace([&]() -> int {
    // Out of reach of Ctrl-C, which is for the launcher to handle.
    setsid();
    for (const posix::Descriptor& end : qemus_ends_) fcntl(end.get(), F_SETFD, 0);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(console, stream);
    std::filesystem::current_path(folder_);
    posix::exec(command_for(qemu, machine_));
  });
  qemus_ends_.clear();
}

void Guest::watch(Poller& poller) {
  control_.watch(poller, [this] { read_control(); });
  barrier_.watch(poller, [this] { at_barrier_ |= barrier_.take_line().has_value(); });
  console_.watch(poller, [this] { read_log(); });
  for (auto* relay : {&output_, &error_}) {
    if (*relay) (*relay)->watch(poller);
  }
  if (input_ && state_ >= State::running) input_->watch(poller);
}

void Guest::read_control() {
  while (const std::optional<std::string> line = control_.take_line()) {
    std::istringstream words(*line);
    std::string word;
    words >> word;
    if (word == "ready") state_ = State::ready;
    if (word == "exit" && words >> exit_code_) state_ = State::exited;
    if (word == "done" && words >> output_size_ >> error_size_) state_ = State::done;
  }
}

void Guest::read_log() {
  constexpr std::size_t kKept = 1 << 14;
  log_ += console_.take_text(console_.input().size());
  log_.erase(0, log_.size() - std::min(log_.size(), kKept));
}

void Guest::advance() {
  state_ = state_ == State::ready ? State::running : State::stopping;
  control_.send("go\n");
}

bool Guest::has_delivered_output() const {
  return state_ == State::done && output_ && output_->received() >= output_size_ && error_ &&
         error_->received() >= error_size_;
}

void Guest::leave_barrier(bool all_came) {
  at_barrier_ = false;
  barrier_.send(all_came ? "go\n" : "gone\n");
}

void Guest::halt() {
  if (qemu_) qemu_->stop();
  input_.reset();
  // What QEMU said last may be why it died. A socket holds no more than this many reads.
  constexpr int kReads = 8;
  for (int i = 0; i < kReads; ++i) {
    Poller poller;
    watch(poller);
    poller.wait(std::chrono::seconds(0));
    poller.dispatch();
  }
  for (auto* relay : {&output_, &error_}) {
    if (*relay) (*relay)->finish();
  }
}

std::optional<std::string> Guest::death() {
  if (!qemu_ || !qemu_->has_ended()) return std::nullopt;
  if (qemu_->exit_code() == 0) {
    return fmt::format("guest {} crashed or shut down {}", machine_.index,
                       state_ == State::booting ? "while booting" : "before the run was over");
  }
  return fmt::format("the QEMU of guest {} {}", machine_.index, qemu_->fate());
}

std::string Guest::end_of_log() const {
  constexpr std::size_t kLines = 30;
  std::vector<std::string> lines;
  std::istringstream log(log_);
  for (std::string line; std::getline(log, line);) {
    std::erase_if(line, [](unsigned char letter) { return letter < ' '; });
    lines.push_back("  " + line + "\n");
  }
  const std::size_t shown = std::min(lines.size(), kLines);
  return fmt::format("the end of guest {}'s log:\n{}", machine_.index,
                     fmt::join(std::span(lines).last(shown), ""));
}

}  // namespace pvrdma::sim::guest
