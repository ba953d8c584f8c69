#pragma once

// The plain values that the verbs take.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/abi/options.h"
#include "model/abi/work.h"

namespace pvrdma::sim {

// The GID table after a probe.
inline constexpr std::uint8_t kLinkLocalGid = 0;
inline constexpr std::uint8_t kIpv4Gid = 1;

inline constexpr std::uint32_t kAccessAll = abi::kAccessLocalWrite | abi::kAccessRemoteWrite |
                                            abi::kAccessRemoteRead | abi::kAccessRemoteAtomic;

inline constexpr std::uint32_t kDefaultQkey = 0x11111111;

enum class Arm : std::uint8_t { next, solicited };

struct QpInit {
  abi::QpType type = abi::QpType::rc;
  // Depths are rounded up to powers of two.
  std::uint32_t send_depth = 64;
  std::uint32_t recv_depth = 64;
  std::uint32_t send_sges = 1;
  std::uint32_t recv_sges = 1;
  std::uint32_t max_inline = 0;  ///< Needs option.inline.
  bool signal_all = false;
};

/// What another QP needs to reach one.
struct QpAddress {
  abi::Gid gid{};
  abi::Mac mac{};
  std::uint32_t qpn = 0;
};

/// The attributes on the way from RESET to RTS, with perftest's defaults.
struct Connection {
  std::uint32_t mtu = 0;  ///< In bytes; zero for the port's.
  std::uint32_t send_psn = 0;
  std::uint32_t recv_psn = 0;
  std::uint8_t timeout = 14;
  std::uint8_t retries = 7;
  std::uint8_t rnr_retries = 7;
  std::uint8_t rnr_timer = 12;
  std::optional<std::uint8_t> rd_atomic;  ///< The device's limit unless given.
  std::uint32_t access = kAccessAll;
  std::uint8_t gid_index = kIpv4Gid;
  std::uint32_t qkey = kDefaultQkey;  ///< A GSI QP always has its own.
  abi::QpState stop_at = abi::QpState::rts;
  std::uint8_t traffic_class = 0;  ///< Of an RC QP. Its highest three bits are the priority.
  abi::QpShare share{};
};

/// One SGE by value, or a view of several.
class SgeList {
 public:
  SgeList() = default;
  // NOLINTBEGIN(google-explicit-constructor): so that a request can be written `.sges = sge`.
  SgeList(const abi::Sge& one) : one_(one), size_(1) {}
  SgeList(std::span<const abi::Sge> many) : many_(many.data()), size_(many.size()) {}
  SgeList(const std::vector<abi::Sge>& many) : SgeList(std::span(many)) {}
  // NOLINTEND(google-explicit-constructor)

  std::span<const abi::Sge> view() const { return {many_ != nullptr ? many_ : &one_, size_}; }

 private:
  abi::Sge one_{};
  const abi::Sge* many_ = nullptr;
  std::size_t size_ = 0;
};

struct SendRequest {
  std::uint64_t id = 0;
  abi::WrOpcode opcode = abi::WrOpcode::send;
  SgeList sges;
  std::uint32_t flags = abi::kSendSignaled;
  std::uint64_t remote_address = 0;
  std::uint32_t rkey = 0;
  std::uint32_t immediate = 0;  ///< In wire byte order; or the key to invalidate.
  std::uint64_t compare_add = 0;
  std::uint64_t swap = 0;
  const abi::UdOperands* to = nullptr;  ///< Of a datagram.
  const abi::FastRegOperands* fast_register = nullptr;
};

struct ReceiveRequest {
  std::uint64_t id = 0;
  SgeList sges;
};

}  // namespace pvrdma::sim
