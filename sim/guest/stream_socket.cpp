#include "sim/guest/stream_socket.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace pvrdma::sim::guest {

void StreamSocket::watch(Poller& poller, const std::function<void()>& on_input) {
  if (!is_open()) return;
  if (!output_.empty()) poller.watch(socket_.get(), POLLOUT, [this] { flush(); });
  if (!on_input) return;
  poller.watch(socket_.get(), POLLIN, [this, on_input] {
    receive();
    on_input();
  });
}

void StreamSocket::receive() {
  constexpr std::size_t kMostDescriptors = 16;
  std::array<std::uint8_t, 65536> bytes;  // NOLINT(*-member-init): only what is received is read.
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  iovec into{bytes.data(), bytes.size()};
  msghdr message{.msg_iov = &into,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size <= 0) {
    if (size == 0 || errno != EAGAIN) socket_ = {};
    return;
  }
  input_.erase(input_.begin(), input_.begin() + static_cast<std::ptrdiff_t>(taken_));
  taken_ = 0;
  input_.insert(input_.end(), bytes.begin(), bytes.begin() + size);
  received_ += size;

  // A read may span several messages, but it ends in the one that carries descriptors.
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return;
  for (std::size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header) + at, sizeof number);
    attachments_.push_back({received_ - 1, posix::Descriptor(number)});
  }
}

StreamSocket::Message StreamSocket::take(std::size_t size) {
  const auto bytes = input().first(size);
  Message message{{bytes.begin(), bytes.end()}, {}};
  taken_ += size;
  const std::uint64_t end = received_ - input().size();
  for (; !attachments_.empty() && attachments_.front().position < end; attachments_.pop_front()) {
    message.descriptors.push_back(std::move(attachments_.front().descriptor));
  }
  return message;
}

std::string StreamSocket::take_text(std::size_t size) {
  const Message message = take(size);
  return {message.bytes.begin(), message.bytes.end()};
}

std::optional<std::string> StreamSocket::take_line() {
  const auto bytes = input();
  const auto end = std::ranges::find(bytes, '\n');
  if (end == bytes.end()) return std::nullopt;
  std::string line = take_text(end - bytes.begin());
  take(1);
  return line;
}

void StreamSocket::send(std::span<const std::uint8_t> bytes) {
  const bool idle = output_.empty();
  output_.insert(output_.end(), bytes.begin(), bytes.end());
  if (idle || !is_open()) flush();
}

void StreamSocket::send(std::string_view text) {
  send({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

void StreamSocket::flush() {
  const ssize_t sent =
      ::send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) {
    output_.erase(output_.begin(), output_.begin() + sent);
  } else if (errno != EAGAIN) {
    output_.clear();
  }
}

void StreamSocket::end_output() { shutdown(socket_.get(), SHUT_WR); }

}  // namespace pvrdma::sim::guest
