#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/exec/calls/files.h"
#include "sim/exec/nodes/address.h"

namespace pvrdma::exec {

/// Gives out ports in order, where Linux would draw them.
class PortCounter {
 public:
  /// Throws CallError with EADDRINUSE if `take` refuses them all.
  std::uint16_t next(const std::function<bool(std::uint16_t)>& take);

 private:
  static constexpr std::uint16_t kFirst = 32768;
  static constexpr std::uint16_t kLast = 60999;
  std::uint16_t last_ = kLast;
};

/// TCP as the programs see it. A Unix socket lies under each, since TCP's timers run in real time.
/// The methods throw CallError.
class Tcp {
 public:
  struct Socket {
    int family = AF_INET;
    std::uint32_t node = 0;
    Endpoint local;
    std::optional<Endpoint> peer;
    bool crosses_nodes = false;
    bool listens = false;
    bool was_reset = false;
    std::string path;  ///< Of the Unix socket, once it has a port.
    std::map<std::pair<int, int>, int> options;
    std::list<Socket> arrivals;  ///< What accept() will make, the oldest first.
  };

  Tcp(std::span<const NodeIdentity> nodes, std::string folder)
      : nodes_(nodes), folder_(std::move(folder)), ports_(nodes.size()) {}

  void add(const OpenFile& file, int family, std::uint32_t node);
  /// Null if it is any other file.
  Socket* find(const OpenFile& file);

  void bind(const OpenFile& file, Endpoint address);
  void listen(const OpenFile& file);
  void connect(const OpenFile& file, Endpoint address);
  /// After Linux has accepted a connection.
  const Socket& adopt(const OpenFile& listener, const OpenFile& accepted);

 private:
  /// Those of a node that have this port, and are still open.
  std::vector<Socket*> holders(std::uint32_t node, std::uint16_t port);

  std::span<const NodeIdentity> nodes_;
  std::string folder_;
  std::vector<PortCounter> ports_;
  std::map<ino_t, Socket> sockets_;
  std::multimap<std::pair<std::uint32_t, std::uint16_t>, ino_t> bound_;
};

}  // namespace pvrdma::exec
