#include "sim/exec/calls/tcp.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace pvrdma::exec {
namespace {

/// bind() or connect().
int call_with_path(int (*call)(int, const sockaddr*, socklen_t), int socket,
                   const std::string& path) {
  sockaddr_un address{AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

/// A datagram socket is told that a stream is there, and disturbs nothing.
bool is_open(const std::string& path) {
  const posix::Descriptor probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return call_with_path(::connect, probe.get(), path) < 0 && errno == EPROTOTYPE;
}

bool takes(const Tcp::Socket& socket, const Endpoint& address) {
  if (!socket.local.is_any()) return socket.local.ip == address.ip;
  const auto only_ipv6 = socket.options.find({IPPROTO_IPV6, IPV6_V6ONLY});
  return socket.family == address.family() ||
         (socket.family == AF_INET6 &&
          (only_ipv6 == socket.options.end() || only_ipv6->second == 0));
}

}  // namespace

std::uint16_t PortCounter::next(const std::function<bool(std::uint16_t)>& take) {
  for (int tries = kFirst; tries <= kLast; ++tries) {
    last_ = last_ == kLast ? kFirst : last_ + 1;
    if (take(last_)) return last_;
  }
  throw CallError{EADDRINUSE};
}

void Tcp::add(const OpenFile& file, int family, std::uint32_t node) {
  sockets_[file.status.st_ino] = {family, node, Endpoint::any(family)};
}

Tcp::Socket* Tcp::find(const OpenFile& file) {
  const auto found = sockets_.find(file.status.st_ino);
  return file.is_socket() && found != sockets_.end() ? &found->second : nullptr;
}

std::vector<Tcp::Socket*> Tcp::holders(std::uint32_t node, std::uint16_t port) {
  std::vector<Socket*> open;
  for (auto [entry, end] = bound_.equal_range({node, port}); entry != end;) {
    Socket& socket = sockets_.at(entry->second);
    if (is_open(socket.path)) {
      open.push_back(&socket);
      ++entry;
    } else {
      unlink(socket.path.c_str());
      sockets_.erase(entry->second);
      entry = bound_.erase(entry);
    }
  }
  return open;
}

void Tcp::bind(const OpenFile& file, Endpoint address) {
  Socket& socket = *find(file);
  fail_unless(socket.local.port == 0, EINVAL);
  fail_unless(node_at(nodes_, socket.node, address) == socket.node, EADDRNOTAVAIL);
  Socket wanted{.family = socket.family, .local = address, .options = socket.options};
  const auto is_free = [&](std::uint16_t port) {
    return std::ranges::none_of(holders(socket.node, port), [&](const Socket* other) {
      return takes(*other, address) || takes(wanted, other->local);
    });
  };
  if (address.port == 0) address.port = ports_[socket.node].next(is_free);
  fail_unless(is_free(address.port), EADDRINUSE);
  socket.path = fmt::format("{}/tcp{}", folder_, file.status.st_ino);
  posix::checked(call_with_path(::bind, file.copy.get(), socket.path), "naming a socket");
  socket.local = address;
  bound_.emplace(std::pair(socket.node, address.port), file.status.st_ino);
}

void Tcp::listen(const OpenFile& file) {
  Socket& socket = *find(file);
  fail_unless(!socket.peer, EINVAL);
  if (socket.local.port == 0) bind(file, socket.local);
  // TCP would try again where a Unix socket refuses, so its queue is as long as can be.
  posix::checked(::listen(file.copy.get(), SOMAXCONN), "listening");
  socket.listens = true;
}

void Tcp::connect(const OpenFile& file, Endpoint address) {
  Socket& socket = *find(file);
  fail_unless(!socket.peer && !socket.listens, EISCONN);
  if (address.is_any()) address.ip = Endpoint::loopback(address.family()).ip;
  const std::optional<std::uint32_t> node = node_at(nodes_, socket.node, address);
  fail_unless(node.has_value(), ENETUNREACH);
  const std::vector<Socket*> there = holders(*node, address.port);
  const auto listener = std::ranges::find_if(
      there, [&address](const Socket* other) { return other->listens && takes(*other, address); });
  fail_unless(listener != there.end(), ECONNREFUSED);
  if (socket.local.port == 0) bind(file, socket.local);

  const int flags = file.flags();
  fcntl(file.copy.get(), F_SETFL, flags | O_NONBLOCK);
  const int result = call_with_path(::connect, file.copy.get(), (*listener)->path);
  fcntl(file.copy.get(), F_SETFL, flags);
  fail_unless(result == 0, ECONNREFUSED);
  if (socket.local.is_any()) {
    socket.local.ip = address.is_loopback() ? Endpoint::loopback(address.family()).ip
                                            : nodes_[socket.node].address_in(address.family());
  }
  socket.peer = address;
  socket.crosses_nodes = *node != socket.node;
  (*listener)->arrivals.push_back({.family = (*listener)->family,
                                   .node = *node,
                                   .local = address,
                                   .peer = socket.local,
                                   .crosses_nodes = socket.crosses_nodes,
                                   .options = (*listener)->options});
}

const Tcp::Socket& Tcp::adopt(const OpenFile& listener, const OpenFile& accepted) {
  std::list<Socket>& arrivals = find(listener)->arrivals;
  const Socket& socket = sockets_[accepted.status.st_ino] = std::move(arrivals.front());
  arrivals.pop_front();
  return socket;
}

}  // namespace pvrdma::exec
