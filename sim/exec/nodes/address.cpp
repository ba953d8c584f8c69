#include "sim/exec/nodes/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "model/abi/bytes.h"

namespace pvrdma::exec {
namespace {

constexpr std::size_t kIpv4At = 12;
constexpr abi::Gid kAnyIpv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
/// Of the interface, after the loopback one.
constexpr std::uint32_t kInterfaceIndex = 2;

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::span<const std::uint8_t> address) {
  const auto family = abi::load<sa_family_t>(address);
  Endpoint endpoint = any(family);
  if (family == AF_INET && address.size() >= sizeof(sockaddr_in)) {
    std::memcpy(&endpoint.ip[kIpv4At], &address[offsetof(sockaddr_in, sin_addr)], sizeof(in_addr));
  } else if (family == AF_INET6 && address.size() >= offsetof(sockaddr_in6, sin6_scope_id)) {
    endpoint.ip = abi::load<abi::Gid>(address.subspan(offsetof(sockaddr_in6, sin6_addr)));
  } else {
    return std::nullopt;
  }
  endpoint.port = ntohs(abi::load<sockaddr_in>(address).sin_port);
  return endpoint;
}

Endpoint Endpoint::any(int family) { return {family == AF_INET ? kAnyIpv4 : abi::Gid{}}; }

Endpoint Endpoint::loopback(int family) {
  Endpoint endpoint = any(family);
  endpoint.ip.back() = 1;
  if (family == AF_INET) endpoint.ip[kIpv4At] = IN_LOOPBACKNET;
  return endpoint;
}

std::vector<std::uint8_t> Endpoint::to_sockaddr(int as_family) const {
  const auto copy_of = [](const auto& address) {
    return std::vector(abi::bytes_of(address).begin(), abi::bytes_of(address).end());
  };
  if (as_family == AF_INET)
    return copy_of(
        sockaddr_in{AF_INET, htons(port), abi::load<in_addr>(std::span(ip).subspan(kIpv4At))});
  return copy_of(sockaddr_in6{AF_INET6, htons(port), 0, abi::load<in6_addr>(ip),
                              ip[0] == 0xFE ? kInterfaceIndex : 0});
}

int Endpoint::family() const {
  return std::equal(ip.begin(), ip.begin() + kIpv4At, kAnyIpv4.begin()) ? AF_INET : AF_INET6;
}

bool Endpoint::is_any() const { return ip == any(family()).ip; }

bool Endpoint::is_loopback() const {
  return family() == AF_INET ? ip[kIpv4At] == IN_LOOPBACKNET : ip == loopback(AF_INET6).ip;
}

std::string Endpoint::ip_text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family(), &ip[family() == AF_INET ? kIpv4At : 0], text.data(), text.size());
}

std::string Endpoint::text() const { return fmt::format("{} port {}", ip_text(), port); }

std::optional<std::uint32_t> node_at(std::span<const NodeIdentity> nodes, std::uint32_t from,
                                     const Endpoint& address) {
  if (address.is_any() || address.is_loopback()) return from;
  const auto found = std::ranges::find_if(nodes, [&address](const NodeIdentity& node) {
    return node.address_in(address.family()) == address.ip;
  });
  if (found == nodes.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - nodes.begin());
}

std::string host_name(std::uint32_t node) { return fmt::format("node{}", node); }

std::string mac_text(const abi::Mac& mac) { return fmt::format("{:02x}", fmt::join(mac, ":")); }

}  // namespace pvrdma::exec
