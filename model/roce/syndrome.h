#pragma once

// The AETH syndrome, and the timers and credits that transport fields encode.

#include <algorithm>
#include <array>
#include <cstdint>

namespace pvrdma::roce {

// The top three bits give the kind, and the rest a credit, timer or NAK code.
inline constexpr std::uint8_t kSyndromeKindMask = 0xE0;
inline constexpr std::uint8_t kSyndromeCodeMask = 0x1F;
inline constexpr std::uint8_t kAck = 0x00;
inline constexpr std::uint8_t kRnrNak = 0x20;

inline constexpr std::uint8_t kSequenceNak = 0x60;
inline constexpr std::uint8_t kInvalidRequestNak = 0x61;
inline constexpr std::uint8_t kRemoteAccessNak = 0x62;
inline constexpr std::uint8_t kRemoteOperationNak = 0x63;

inline constexpr std::uint8_t kNoCreditInformation = 31;
/// As `rnr_retry`. A `retry_cnt` of 7 is just seven.
inline constexpr std::uint8_t kUnlimitedRnrRetry = 7;

inline constexpr auto kCredits = std::to_array<std::uint32_t>(
    {0,   1,   2,   3,   4,    6,    8,    12,   16,   24,   32,   48,    64,    96,    128,  192,
     256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768});

/// The largest code that promises no more than `receives`.
constexpr std::uint8_t credit_code(std::uint32_t receives) {
  return static_cast<std::uint8_t>(std::ranges::upper_bound(kCredits, receives) - kCredits.begin() -
                                   1);
}

constexpr std::uint64_t rnr_wait_us(std::uint8_t code) {
  // Codes 1 to 30 follow the credit table in steps of 10 us, and code 0 continues it past 31.
  constexpr std::uint64_t kStep = 10;
  if (code == 0) return 65536 * kStep;
  if (code == 31) return 49152 * kStep;
  return kCredits[code] * kStep;
}

/// For a `timeout` from 1 to 31; 0 means never.
constexpr std::uint64_t ack_timeout_ns(std::uint8_t timeout) {
  return std::uint64_t{4096} << timeout;
}

}  // namespace pvrdma::roce
