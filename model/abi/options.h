#pragma once

// The design options' additions to the PVRDMA interface. The device offers each in
// `caps.device_cap_flags2`, which Linux never reads, and software opts in by using it.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace pvrdma::abi {

inline constexpr std::uint32_t kOptionDoorbellIndex = 1U << 0;
inline constexpr std::uint32_t kOptionWqePush = 1U << 1;
inline constexpr std::uint32_t kOptionInline = 1U << 2;
/// These two are asked for per CQ, in the last word of CREATE_CQ.
inline constexpr std::uint32_t kOptionCqeValidBit = 1U << 3;
inline constexpr std::uint32_t kOptionRecvInCqe = 1U << 4;
/// A send WQE crosses PCIe at compact_wqe_size(). Its bytes in memory stay PVRDMA's.
inline constexpr std::uint32_t kOptionCompactWqe = 1U << 5;
/// Asked for per QP, in the last byte of CREATE_QP. The device then writes neither consumer index.
/// Each receive has a CQE, and that of a send has in `imm_data` how many WQEs are done with.
inline constexpr std::uint32_t kOptionNoConsumerIndex = 1U << 6;

/// In the `flags` of a user region's CREATE_MR: its directory lists pages of this size, each
/// contiguous on the bus, and counts them from the region's start.
inline constexpr std::uint32_t kMrFlagPages2MiB = 1U << 8;
inline constexpr std::uint32_t kMrFlagPages1GiB = 1U << 9;
inline constexpr std::uint32_t kPageShift2MiB = 21;
inline constexpr std::uint32_t kPageShift1GiB = 30;

/// In the mask of any MODIFY_QP: the `reserved` bytes of its attributes are a QpShare.
inline constexpr std::uint32_t kQpShare = 1U << 25;

/// How much of the port a QP gets. Zero is the default of each.
struct QpShare {
  std::uint8_t weight = 0;      ///< Among the QPs of its priority.
  std::uint32_t rate_kbps = 0;  ///< Its pace, in bytes on the wire.

  using Bytes = std::array<std::uint8_t, 5>;
  static constexpr QpShare from(const Bytes& bytes) {
    return {bytes[0],
            std::bit_cast<std::uint32_t>(std::array{bytes[1], bytes[2], bytes[3], bytes[4]})};
  }
  constexpr Bytes bytes() const {
    const auto rate = std::bit_cast<std::array<std::uint8_t, 4>>(rate_kbps);
    return {weight, rate[0], rate[1], rate[2], rate[3]};
  }
};

/// A doorbell and its queue's producer index, written as one access of 8 bytes.
struct IndexedDoorbell {
  std::uint32_t doorbell;
  std::uint32_t producer;
};

/// Where in a UAR page an IndexedDoorbell goes.
inline constexpr std::uint32_t kUarIndexedQpOffset = 0x10;
inline constexpr std::uint32_t kUarIndexedSrqOffset = 0x18;
/// One access: a send IndexedDoorbell, then the used bytes of the WQE just before `producer`. The
/// WQE is in the ring too, and the device fetches it if it cannot take the pushed copy.
inline constexpr std::uint32_t kUarPushOffset = 0x800;

/// On a QP created with `max_inline_data`, a send WQE with the INLINE flag has no SGEs:
/// `total_len` bytes of payload follow its header.
inline constexpr std::uint32_t kMaxInlineData = 944;

constexpr std::uint32_t send_wqe_stride(std::uint32_t max_sge, std::uint32_t max_inline) {
  return std::bit_ceil(80 + std::max(16 * max_sge, max_inline));
}

constexpr std::uint32_t recv_wqe_stride(std::uint32_t max_sge) {
  return std::bit_ceil(16 + 16 * max_sge);
}

// The last byte of a CQE holds these flags.

/// With kOptionCqeValidBit: set on the first lap of the ring, clear on the second, and so on. The
/// device then never writes the producer index.
inline constexpr std::uint8_t kCqePhase = 1;
/// With kOptionRecvInCqe a slot is 128 bytes and the CQE is its second half. With this flag the
/// `byte_len` bytes just before the CQE are the message, which software copies to the buffer of
/// the receive. Only single-packet RC SENDs to a QP's own receive queue arrive this way.
inline constexpr std::uint8_t kCqeHasPayload = 2;
inline constexpr std::uint32_t kMaxRecvInCqe = 64;

}  // namespace pvrdma::abi
