#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "posix/descriptor.h"
#include "sim/guest/poller.h"

namespace pvrdma::sim::guest {

/// A buffered stream socket that never blocks. Once the peer has gone, what is sent is dropped.
class StreamSocket {
 public:
  struct Message {
    std::vector<std::uint8_t> bytes;
    std::vector<posix::Descriptor> descriptors;
  };

  StreamSocket() = default;
  explicit StreamSocket(posix::Descriptor socket) : socket_(std::move(socket)) {}

  bool is_open() const { return static_cast<bool>(socket_); }
  /// Goes on sending, and calls `on_input` when more has come. With none, it leaves input waiting.
  void watch(Poller& poller, const std::function<void()>& on_input);

  std::span<const std::uint8_t> input() const { return std::span(input_).subspan(taken_); }
  /// The first bytes of input(), with the descriptors that were sent along with them.
  Message take(std::size_t size);
  std::string take_text(std::size_t size);
  /// A whole line, without its end.
  std::optional<std::string> take_line();

  void send(std::span<const std::uint8_t> bytes);
  void send(std::string_view text);
  std::size_t unsent() const { return output_.size(); }
  /// The peer reads the end of the stream. Only when nothing is unsent.
  void end_output();

 private:
  struct Attachment {
    std::uint64_t position;  ///< In the stream, of a byte of the message that carried it.
    posix::Descriptor descriptor;
  };

  void receive();
  void flush();

  posix::Descriptor socket_;
  std::vector<std::uint8_t> input_;
  std::size_t taken_ = 0;
  std::uint64_t received_ = 0;
  std::deque<Attachment> attachments_;
  std::vector<std::uint8_t> output_;
};

}  // namespace pvrdma::sim::guest
