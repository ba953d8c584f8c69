#include "sim/exec/calls/sockets.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sim/exec/nodes/node_files.h"
#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

/// As much as fits, and then the whole length, as getsockname() and getsockopt() give them.
void store_sized(const Thread& thread, std::uint64_t address, std::uint64_t length_address,
                 std::span<const std::uint8_t> bytes) {
  const auto room = thread.memory().load<int>(length_address);
  fail_unless(room >= 0, EINVAL);
  thread.memory().write(address, bytes.first(std::min<std::size_t>(room, bytes.size())));
  thread.memory().store(length_address, static_cast<socklen_t>(bytes.size()));
}

Endpoint endpoint_for(const Tcp::Socket& socket, std::span<const std::uint8_t> address) {
  const std::optional<Endpoint> endpoint = Endpoint::parse(address);
  fail_unless(address.size() >= sizeof(sockaddr_in), EINVAL);
  fail_unless(endpoint && abi::load<sa_family_t>(address) == socket.family, EAFNOSUPPORT);
  return *endpoint;
}

/// Empty unless it is a Unix address in the file system.
std::string path_in(std::span<const std::uint8_t> address) {
  if (abi::load<sa_family_t>(address) != AF_UNIX || address.size() < sizeof(sa_family_t)) return "";
  const auto name = address.subspan(sizeof(sa_family_t));
  return {name.begin(), std::ranges::find(name, 0)};
}

bool is_udp(const OpenFile& file) { return file.option(SO_PROTOCOL) == IPPROTO_UDP; }

Endpoint udp_name_of(const OpenFile& file) {
  sockaddr_storage name{};
  socklen_t size = sizeof name;
  getsockname(file.copy.get(), reinterpret_cast<sockaddr*>(&name), &size);
  return Endpoint::parse(abi::bytes_of(name)).value_or(Endpoint{});
}

}  // namespace

std::vector<std::uint8_t> load_address(const Thread& thread, std::uint64_t address,
                                       std::uint64_t length) {
  fail_unless(static_cast<socklen_t>(length) <= sizeof(sockaddr_storage), EINVAL);
  return thread.memory().load_array<std::uint8_t>(address, static_cast<socklen_t>(length));
}

Sockets::Sockets(Supervisor& supervisor, Files& files, std::span<const NodeIdentity> nodes)
    : supervisor_(supervisor),
      files_(files),
      nodes_(nodes),
      tcp_(nodes, files.folder()),
      udp_ports_(nodes.size()) {
  const auto on = [this](std::initializer_list<long> calls, SocketCall serve) {
    supervisor_.on(calls, [this, serve](Thread& thread) {
      OpenFile file = files_.get(thread, thread.call.integer(0));
      if (file.is_socket()) (this->*serve)(thread, file);
    });
  };
  supervisor.on({SYS_socket}, [this](Thread& thread) { create(thread); });
  on({SYS_bind}, &Sockets::bind);
  on({SYS_listen}, &Sockets::listen);
  on({SYS_connect}, &Sockets::connect);
  on({SYS_accept, SYS_accept4}, &Sockets::accept);
  on({SYS_getsockname, SYS_getpeername}, &Sockets::tell_name);
  on({SYS_setsockopt}, &Sockets::set_option);
  on({SYS_getsockopt}, &Sockets::get_option);
  on({SYS_ioctl}, &Sockets::tell_interface);
}

void Sockets::create(Thread& thread) {
  const int family = thread.call.integer(0);
  const int type = thread.call.integer(1) & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
  const int protocol = thread.call.integer(2);
  if (family == AF_UNIX) return;
  // Without NETLINK_RDMA, the libraries look in sysfs.
  if (family == AF_NETLINK) return fail_unless(protocol == NETLINK_ROUTE, EPROTONOSUPPORT);
  if (family != AF_INET && family != AF_INET6)
    supervisor_.refuse(thread, fmt::format("a socket of family {}", family), EAFNOSUPPORT);
  if (type == SOCK_DGRAM) return;
  if (type != SOCK_STREAM || (protocol != 0 && protocol != IPPROTO_TCP))
    supervisor_.refuse(thread, "an IP socket other than TCP and UDP", EPROTONOSUPPORT);
  const long number = thread.tracee.run(thread.call.with(0, AF_UNIX).with(2, 0));
  if (number >= 0)
    tcp_.add(files_.get(thread, static_cast<int>(number)), family, thread.process.node);
}

void Sockets::give_port(const OpenFile& file, std::uint32_t node, Endpoint address) {
  udp_ports_[node].next([&](std::uint16_t port) {
    address.port = port;
    const std::vector<std::uint8_t> name = address.to_sockaddr(file.option(SO_DOMAIN));
    const int result =
        ::bind(file.copy.get(), reinterpret_cast<const sockaddr*>(name.data()), name.size());
    fail_unless(result == 0 || errno == EADDRINUSE, errno);
    return result == 0;
  });
}

void Sockets::bind(Thread& thread, OpenFile& file) {
  const auto address = load_address(thread, thread.call.args[1], thread.call.args[2]);
  if (const Tcp::Socket* socket = tcp_.find(file)) {
    tcp_.bind(file, endpoint_for(*socket, address));
    return thread.tracee.answer(0);
  }
  if (const auto wanted = Endpoint::parse(address); wanted && wanted->port == 0 && is_udp(file)) {
    give_port(file, thread.process.node, *wanted);
    return thread.tracee.answer(0);
  }
  const std::string path = path_in(address);
  struct stat status{};
  if (!path.empty() && thread.tracee.run(thread.call) == 0 &&
      stat(path_for(thread, AT_FDCWD, path).c_str(), &status) == 0) {
    own_paths_.emplace(status.st_dev, status.st_ino);
  }
}

void Sockets::listen(Thread& thread, OpenFile& file) {
  if (tcp_.find(file) == nullptr) return;
  tcp_.listen(file);
  thread.tracee.answer(0);
  if (on_listen) on_listen(thread.process.node);
}

/// Namespaces do not hide the machine's services that listen in the file system.
void Sockets::confine(const Thread& thread, std::span<const std::uint8_t> address) const {
  const std::string path = path_in(address);
  if (path.empty()) return;
  struct stat status{};
  fail_unless(stat(path_for(thread, AT_FDCWD, path).c_str(), &status) == 0, ENOENT);
  fail_unless(own_paths_.contains({status.st_dev, status.st_ino}), ECONNREFUSED);
}

void Sockets::connect(Thread& thread, OpenFile& file) {
  const auto address = load_address(thread, thread.call.args[1], thread.call.args[2]);
  Scheduler& scheduler = supervisor_.scheduler();
  if (const Tcp::Socket* socket = tcp_.find(file)) {
    if (now() == thread.call_began)
      return Scheduler::delay(thread, now() + kSetupDelay, [&] { scheduler.serve(thread); });
    scheduler.headway().note_try();
    tcp_.connect(file, endpoint_for(*socket, address));
    scheduler.note_work(thread);
    return thread.tracee.answer(0);
  }
  if (is_udp(file) && udp_name_of(file).port == 0)
    give_port(file, thread.process.node, udp_name_of(file));
  confine(thread, address);
  if (run_without_blocking(thread, file, thread.call) != -EAGAIN || !file.blocks()) return;
  thread.tracee.reenter();
  scheduler.retry(thread, "connects to a socket whose queue is full");
}

void Sockets::accept(Thread& thread, OpenFile& file) {
  const bool is_tcp = tcp_.find(file) != nullptr;
  const Call& call = thread.call;
  if (file.option(SO_ACCEPTCONN) != 0 && !file.is_ready(POLLIN)) {
    const Time limit = duration_of(file.option<timeval>(SO_RCVTIMEO));
    Wait wait{.what = "accepts on " + describe(file),
              .deadline = limit != 0 ? after(thread.call_began, limit) : kNever,
              .restarts = limit == 0};
    fail_unless(now() < wait.deadline, EAGAIN);
    return files_.await(thread, file, POLLIN, std::move(wait), file.blocks());
  }
  const long number = thread.tracee.run(is_tcp ? call.with(1, 0).with(2, 0) : call);
  if (number < 0) return;
  supervisor_.scheduler().note_work(thread);
  if (!is_tcp) return;
  const Tcp::Socket& socket = tcp_.adopt(file, files_.get(thread, static_cast<int>(number)));
  if (call.args[1] != 0)
    store_sized(thread, call.args[1], call.args[2], socket.peer->to_sockaddr(socket.family));
}

void Sockets::tell_name(Thread& thread, OpenFile& file) {
  const Tcp::Socket* socket = tcp_.find(file);
  if (socket == nullptr) return;
  const bool of_peer = thread.call.number == SYS_getpeername;
  fail_unless(!of_peer || socket->peer, ENOTCONN);
  store_sized(thread, thread.call.args[1], thread.call.args[2],
              (of_peer ? *socket->peer : socket->local).to_sockaddr(socket->family));
  thread.tracee.answer(0);
}

void Sockets::set_option(Thread& thread, OpenFile& file) {
  const Call& call = thread.call;
  const std::pair option(call.integer(1), call.integer(2));
  if (option.first == SOL_SOCKET &&
      (option.second == SO_TIMESTAMP || option.second == SO_TIMESTAMPNS ||
       option.second == SO_TIMESTAMPING)) {
    supervisor_.refuse(thread, "time-stamping on a socket", ENOPROTOOPT);
  }
  Tcp::Socket* socket = tcp_.find(file);
  if (socket == nullptr || (option.first == SOL_SOCKET && option.second != SO_REUSEPORT)) return;
  int value = 0;
  thread.memory().read(call.args[3],
                       bytes_in(value).first(std::min<socklen_t>(call.args[4], sizeof value)));
  socket->options[option] = value;
  thread.tracee.answer(0);
}

void Sockets::get_option(Thread& thread, OpenFile& file) {
  Tcp::Socket* socket = tcp_.find(file);
  if (socket == nullptr) return;
  const std::pair option(thread.call.integer(1), thread.call.integer(2));
  socket->options.insert({{{SOL_SOCKET, SO_DOMAIN}, socket->family},
                          {{SOL_SOCKET, SO_PROTOCOL}, IPPROTO_TCP},
                          {{IPPROTO_TCP, TCP_MAXSEG}, kInterfaceMtu - 52}});
  if (option.first == SOL_SOCKET && !socket->options.contains(option)) return;
  store_sized(thread, thread.call.args[3], thread.call.args[4],
              abi::bytes_of(socket->options[option]));
  thread.tracee.answer(0);
}

/// A Unix socket answers all questions about an interface but those about its IPv4 address.
void Sockets::tell_interface(Thread& thread, OpenFile& file) {
  const auto request = static_cast<unsigned>(thread.call.args[1]);
  if (tcp_.find(file) == nullptr ||
      (request != SIOCGIFADDR && request != SIOCGIFNETMASK && request != SIOCGIFBRDADDR)) {
    return;
  }
  auto interface = thread.memory().load<ifreq>(thread.call.args[2]);
  const std::string name(interface.ifr_name, strnlen(interface.ifr_name, IFNAMSIZ));
  fail_unless(name == "lo" || name == kInterfaceName, ENODEV);
  const Endpoint own =
      name == "lo" ? Endpoint::loopback(AF_INET) : Endpoint{nodes_[thread.process.node].ipv4};
  auto address = abi::load<sockaddr_in>(own.to_sockaddr(AF_INET));
  if (request == SIOCGIFNETMASK) address.sin_addr.s_addr = htonl(IN_CLASSA_NET);
  if (request == SIOCGIFBRDADDR) address.sin_addr.s_addr |= htonl(IN_CLASSA_HOST);
  std::memcpy(&interface.ifr_addr, &address, sizeof address);
  thread.memory().store(thread.call.args[2], interface);
  thread.tracee.answer(0);
}

bool Sockets::may_send(Thread& thread, const OpenFile& file,
                       std::span<const std::uint8_t> destination, std::uint64_t size) {
  confine(thread, destination);
  Tcp::Socket* socket = tcp_.find(file);
  const bool is_datagram = socket == nullptr && is_udp(file);
  if ((is_datagram || (socket != nullptr && socket->crosses_nodes)) && now() == thread.call_began) {
    Scheduler::delay(thread, now() + kSetupDelay,
                     [this, &thread] { supervisor_.scheduler().serve(thread); });
    return false;
  }
  if (is_datagram && udp_name_of(file).port == 0)
    give_port(file, thread.process.node, udp_name_of(file));
  // TCP learns that its peer has gone only from the answer to a write.
  if (socket == nullptr || !socket->peer || !file.is_ready(0) ||
      std::exchange(socket->was_reset, true)) {
    return true;
  }
  thread.tracee.answer(static_cast<long>(size));
  return false;
}

void Sockets::note_sent(const OpenFile& file, std::uint64_t bytes) {
  const Tcp::Socket* socket = tcp_.find(file);
  if (socket != nullptr ? socket->crosses_nodes : is_udp(file)) bytes_between_nodes_ += bytes;
}

std::string Sockets::describe(const OpenFile& file) {
  const Tcp::Socket* socket = tcp_.find(file);
  if (socket == nullptr) return is_udp(file) ? "a UDP socket" : "a local socket";
  return socket->peer ? "its TCP connection with " + socket->peer->text()
                      : fmt::format("TCP port {}", socket->local.port);
}

}  // namespace pvrdma::exec
