#pragma once

// How much of a send WQE crosses PCIe.

#include <cstdint>

#include "model/abi/options.h"
#include "model/abi/work.h"

namespace pvrdma {

inline constexpr std::uint32_t kWqeLine = 64;

constexpr std::uint32_t whole_lines(std::uint64_t bytes) {
  return static_cast<std::uint32_t>((bytes + kWqeLine - 1) / kWqeLine * kWqeLine);
}

/// Its SGEs, or its inline data.
constexpr std::uint64_t wqe_body_size(const abi::SendWqeHeader& header, bool is_inline) {
  return is_inline ? header.total_len : std::uint64_t{header.num_sge} * sizeof(abi::Sge);
}

/// As a ConnectX lays it out: segments of 16 bytes for control, the remote address and an atomic's
/// operands, of 48 for a datagram's address, and a length before inline data.
constexpr std::uint64_t compact_wqe_size(const abi::SendWqeHeader& header, bool is_inline,
                                         bool is_datagram) {
  using enum abi::WrOpcode;
  const abi::WrOpcode opcode = header.opcode;
  std::uint64_t size = 16;
  if (is_datagram) {
    size += 48;
  } else if (opcode == atomic_cmp_and_swp || opcode == atomic_fetch_and_add) {
    size += 32;
  } else if (opcode == rdma_write || opcode == rdma_write_with_imm || opcode == rdma_read) {
    size += 16;
  }
  return size + (is_inline ? 4 : 0) + wqe_body_size(header, is_inline);
}

}  // namespace pvrdma
