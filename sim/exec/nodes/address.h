#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/abi/attributes.h"

namespace pvrdma::exec {

inline constexpr const char* kDeviceName = "vmw_pvrdma0";
inline constexpr const char* kInterfaceName = "eth0";

/// An IP address in the form of a GID, where IPv4 is mapped into IPv6, and a port.
struct Endpoint {
  abi::Gid ip{};
  std::uint16_t port = 0;

  /// Nothing unless it is a whole sockaddr_in or sockaddr_in6.
  static std::optional<Endpoint> parse(std::span<const std::uint8_t> address);
  static Endpoint any(int family);
  static Endpoint loopback(int family);
  /// The bytes of a socket address of this family.
  std::vector<std::uint8_t> to_sockaddr(int as_family) const;

  int family() const;
  bool is_any() const;
  bool is_loopback() const;
  std::string ip_text() const;
  std::string text() const;
};

/// What the programs can learn of a node.
struct NodeIdentity {
  abi::Mac mac{};
  abi::Gid link_local{};
  abi::Gid ipv4{};
  std::uint64_t guid = 0;  ///< Big-endian.
  std::uint32_t gid_table_length = 0;
  std::uint64_t link_rate = 0;

  const abi::Gid& address_in(int family) const { return family == AF_INET ? ipv4 : link_local; }
};

/// The node that has this address, as seen from node `from`.
std::optional<std::uint32_t> node_at(std::span<const NodeIdentity> nodes, std::uint32_t from,
                                     const Endpoint& address);
std::string host_name(std::uint32_t node);
std::string mac_text(const abi::Mac& mac);

}  // namespace pvrdma::exec
