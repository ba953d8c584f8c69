#pragma once

// What commands create. The state of work in progress belongs to the QP engine.

#include <cstdint>
#include <vector>

#include "model/abi/attributes.h"
#include "model/objects/host_ring.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// Stands for an object that was destroyed while in use, or for none.
inline constexpr std::uint32_t kNoHandle = ~0U;
inline constexpr std::uint32_t kKernelContext = 0;
inline constexpr std::uint32_t kGsiQpn = 1;
inline constexpr std::uint32_t kMaxMessageSize = 1U << 30;

struct UserContext {
  std::uint32_t handle = 0;
  std::uint32_t uar_page = 0;
};

struct ProtectionDomain {
  std::uint32_t handle = 0;
  std::uint32_t context = 0;
};

struct MemoryRegion {
  /// Numbered as the `flags` of CREATE_MR.
  enum class Kind : std::uint8_t { user, dma, fast };

  std::uint32_t handle = 0;
  Kind kind = Kind::user;
  bool valid = true;
  std::uint32_t pd = 0;
  std::uint32_t key = 0;  ///< Both lkey and rkey: handle << 8 | tag.
  std::uint32_t access = 0;
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::uint64_t directory = 0;  ///< Of a user region.
  std::uint64_t serial = 0;     ///< Of a user region: its name in the translation cache.
  std::uint32_t page_shift = abi::kPageShift;
  std::uint32_t capacity = 0;        ///< Of a fast region, in pages.
  std::vector<std::uint64_t> pages;  ///< Of a fast region.
};

struct CompletionQueue {
  std::uint32_t handle = 0;
  std::uint32_t context = 0;
  bool valid_bit = false;
  bool carries_payload = false;
  bool failed = false;  ///< It has overflowed, or is unwritable.
  bool unwritable = false;
  HostRing ring;
};

struct SharedReceiveQueue {
  std::uint32_t handle = 0;
  std::uint32_t pd = 0;
  std::uint32_t uar_page = 0;
  bool failed = false;
  abi::SrqAttr attr{};
  HostRing ring;
};

struct QueuePair {
  std::uint32_t handle = 0;
  std::uint32_t qpn = 0;
  abi::QpType type = abi::QpType::rc;
  bool user = false;
  bool signal_all = false;
  std::uint32_t pd = 0;
  std::uint32_t uar_page = 0;
  std::uint32_t send_cq = kNoHandle;
  std::uint32_t recv_cq = kNoHandle;
  std::uint32_t srq = kNoHandle;
  std::uint32_t mtu = 0;  ///< In bytes.
  abi::QpAttr attr{};
  roce::Route route;  ///< Of a connected QP.
  HostRing send_ring;
  HostRing recv_ring;  ///< Without pages if it has an SRQ.

  abi::QpState state() const { return attr.qp_state; }
  bool reliable() const { return type == abi::QpType::rc; }
  bool is_receiving() const { return state() >= abi::QpState::rtr && state() != abi::QpState::err; }
  bool flushes_sends() const {
    return state() == abi::QpState::sqe || state() == abi::QpState::err;
  }
};

}  // namespace pvrdma
