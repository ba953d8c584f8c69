#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "posix/subprocess.h"
#include "sim/guest/guest_options.h"
#include "sim/guest/guest_system.h"
#include "sim/guest/qemu.h"
#include "sim/guest/relay.h"
#include "sim/guest/stream_socket.h"

namespace pvrdma::sim::guest {

/// One guest as its launcher sees it: a QEMU, and the other end of scripts/session.sh.
class Guest {
 public:
  enum class State : std::uint8_t { booting, ready, running, exited, stopping, done };

  /// `folder` is the guest's own, for its log and what it is given to read.
  Guest(const GuestOptions& options, std::uint32_t index, std::filesystem::path folder);

  /// Makes the sockets between QEMU and the model, and returns the model's ends.
  ModelSockets::Guest connect_model(DeviceProtocol protocol);
  void boot(const Qemu& qemu, const std::filesystem::path& image);
  void watch(Poller& poller);
  /// From ready to running, or from exited to stopping.
  void advance();
  /// Ends QEMU, and passes on the rest of the output.
  void halt();

  State state() const { return state_; }
  bool has_delivered_output() const;
  /// Of the command, once it has exited.
  int exit_code() const { return exit_code_; }
  bool is_at_barrier() const { return at_barrier_; }
  void leave_barrier(bool all_came);

  /// If QEMU has ended, what happened to it.
  std::optional<std::string> death();
  /// The last lines from the kernel and from QEMU.
  std::string end_of_log() const;

 private:
  /// Returns this side's end of a socket, and the number of QEMU's.
  posix::Descriptor socket_to_qemu(int& qemus_end);
  posix::Descriptor add_port(const char* name, bool is_terminal = false);
  void read_control();
  void read_log();

  const GuestOptions& options_;
  std::filesystem::path folder_;
  VirtualMachine machine_;
  std::vector<posix::Descriptor> qemus_ends_;
  StreamSocket control_;
  StreamSocket barrier_;
  StreamSocket console_;
  std::string log_;
  std::optional<OutputRelay> output_;
  std::optional<OutputRelay> error_;
  std::optional<InputRelay> input_;
  std::optional<posix::Subprocess> qemu_;
  State state_ = State::booting;
  int exit_code_ = 0;
  bool at_barrier_ = false;
  std::uint64_t output_size_ = 0;
  std::uint64_t error_size_ = 0;
};

}  // namespace pvrdma::sim::guest
