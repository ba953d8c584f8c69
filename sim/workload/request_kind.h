#pragma once

// How the requests of somebody else's workload are told apart.

#include <cstdint>
#include <optional>

#include "sim/host/verbs_types.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

inline std::optional<Verb> verb_of(abi::WrOpcode opcode) {
  using enum abi::WrOpcode;
  switch (opcode) {
    case send:
    case send_with_imm:
    case send_with_inv: return Verb::send;
    case rdma_write:
    case rdma_write_with_imm: return Verb::write;
    case rdma_read:
    case rdma_read_with_inv: return Verb::read;
    case atomic_fetch_and_add: return Verb::fetch_add;
    case atomic_cmp_and_swp: return Verb::compare_swap;
    default: return std::nullopt;
  }
}

inline std::uint64_t length_of(const SendRequest& request) {
  std::uint64_t bytes = 0;
  for (const abi::Sge& sge : request.sges.view()) bytes += sge.length;
  return bytes;
}

}  // namespace pvrdma::sim
