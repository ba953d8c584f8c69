#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/exec/calls/files.h"
#include "sim/exec/calls/tcp.h"

namespace pvrdma::exec {

/// What one message of the programs' own set-up takes from node to node. It does not cross the
/// fabric.
inline constexpr Time kSetupDelay = 10 * kMicrosecond;

/// The calls that make sockets and connect them, none to anything outside the run.
class Sockets {
 public:
  Sockets(Supervisor& supervisor, Files& files, std::span<const NodeIdentity> nodes);

  /// False if the call has been answered or delayed. Throws CallError.
  bool may_send(Thread& thread, const OpenFile& file, std::span<const std::uint8_t> destination,
                std::uint64_t size);
  void note_sent(const OpenFile& file, std::uint64_t bytes);
  std::string describe(const OpenFile& file);
  std::uint64_t bytes_between_nodes() const { return bytes_between_nodes_; }

  std::function<void(std::uint32_t node)> on_listen;

 private:
  using SocketCall = void (Sockets::*)(Thread&, OpenFile&);

  void create(Thread& thread);
  void bind(Thread& thread, OpenFile& file);
  void listen(Thread& thread, OpenFile& file);
  void connect(Thread& thread, OpenFile& file);
  void accept(Thread& thread, OpenFile& file);
  void tell_name(Thread& thread, OpenFile& file);
  void set_option(Thread& thread, OpenFile& file);
  void get_option(Thread& thread, OpenFile& file);
  void tell_interface(Thread& thread, OpenFile& file);
  void give_port(const OpenFile& file, std::uint32_t node, Endpoint address);
  void confine(const Thread& thread, std::span<const std::uint8_t> address) const;

  Supervisor& supervisor_;
  Files& files_;
  std::span<const NodeIdentity> nodes_;
  Tcp tcp_;
  std::vector<PortCounter> udp_ports_;
  std::set<std::pair<dev_t, ino_t>> own_paths_;  ///< Of the Unix sockets that the programs named.
  std::uint64_t bytes_between_nodes_ = 0;
};

/// A socket address of the thread's. Throws CallError.
std::vector<std::uint8_t> load_address(const Thread& thread, std::uint64_t address,
                                       std::uint64_t length);

}  // namespace pvrdma::exec
