#pragma once

// Priorities, ECN and congestion notification packets, as in RoCE v2's annex A17.9.

#include <cstddef>
#include <cstdint>

#include "model/roce/opcode.h"

namespace pvrdma::roce {

inline constexpr unsigned kPriorities = 8;

/// A traffic class is six bits of DSCP, whose highest three are the priority, above two of ECN.
constexpr std::uint8_t priority_of(std::uint8_t traffic_class) { return traffic_class >> 5; }
inline constexpr std::uint8_t kEcnCapable = 2;
inline constexpr std::uint8_t kEcnMarked = 3;

/// A CNP is a BTH with this opcode and the BECN bit, and then zeros.
inline constexpr Opcode kCnp{0x81};
inline constexpr std::size_t kCnpZeros = 16;
/// Counted back from the end of the BTH.
inline constexpr std::size_t kBecnByte = 8;
inline constexpr std::uint8_t kBecn = 0x40;

}  // namespace pvrdma::roce
