#pragma once

// Work requests and completions.

#include <array>
#include <cstdint>
#include <string_view>

#include "model/abi/attributes.h"

namespace pvrdma::abi {

enum class WrOpcode : std::uint32_t {
  rdma_write,
  rdma_write_with_imm,
  send,
  send_with_imm,
  rdma_read,
  atomic_cmp_and_swp,
  atomic_fetch_and_add,
  lso,
  send_with_inv,
  rdma_read_with_inv,
  local_inv,
  fast_reg_mr,
};

inline constexpr std::uint32_t kSendFence = 1;
inline constexpr std::uint32_t kSendSignaled = 2;
inline constexpr std::uint32_t kSendSolicited = 4;
inline constexpr std::uint32_t kSendInline = 8;

struct Sge {
  std::uint64_t addr;
  std::uint32_t length;
  std::uint32_t lkey;
};

struct AddressVector {
  std::uint32_t port_pd;              ///< Port << 24 | PD handle.
  std::uint32_t sl_tclass_flowlabel;  ///< Traffic class << 20 | flow label.
  Gid dgid;
  std::uint8_t src_path_bits;
  std::uint8_t gid_index;
  std::uint8_t stat_rate;
  std::uint8_t hop_limit;
  Mac dmac;
  std::array<std::uint8_t, 6> reserved;
};

struct RdmaOperands {
  std::uint64_t remote_addr;
  std::uint32_t rkey;
  std::uint32_t reserved;
};

struct AtomicOperands {
  std::uint64_t remote_addr;
  std::uint64_t compare_add;
  std::uint64_t swap;
  std::uint32_t rkey;
  std::uint32_t reserved;
};

struct FastRegOperands {
  std::uint64_t iova_start;
  std::uint64_t pl_pdir_dma;
  std::uint32_t page_shift;
  std::uint32_t page_list_len;
  std::uint32_t length;
  std::uint32_t access_flags;
  std::uint32_t rkey;
  std::uint32_t reserved;
};

struct UdOperands {
  std::uint32_t remote_qpn;
  std::uint32_t remote_qkey;
  AddressVector av;
};

/// SGEs follow it.
struct SendWqeHeader {
  std::uint64_t wr_id;
  std::uint32_t num_sge;
  std::uint32_t total_len;
  WrOpcode opcode;
  std::uint32_t send_flags;
  std::uint32_t ex;  ///< The immediate, in wire byte order, or the rkey to invalidate.
  std::uint32_t reserved;
  union {
    UdOperands ud;  // The largest comes first, so that {} clears them all.
    RdmaOperands rdma;
    AtomicOperands atomic;
    FastRegOperands fast_reg;
  } wr;
};

/// SGEs follow it.
struct RecvWqeHeader {
  std::uint64_t wr_id;
  std::uint32_t num_sge;
  std::uint32_t total_len;
};

enum class WcStatus : std::uint32_t {
  success,
  loc_len_err,
  loc_qp_op_err,
  loc_eec_op_err,
  loc_prot_err,
  wr_flush_err,
  mw_bind_err,
  bad_resp_err,
  loc_access_err,
  rem_inv_req_err,
  rem_access_err,
  rem_op_err,
  retry_exc_err,
  rnr_retry_exc_err,
  loc_rdd_viol_err,
  rem_inv_rd_req_err,
  rem_abort_err,
  inv_eecn_err,
  inv_eec_state_err,
  fatal_err,
  resp_timeout_err,
  general_err,
};

inline constexpr auto kWcStatusNames = std::to_array<std::string_view>(
    {"SUCCESS",          "LOC_LEN_ERR",       "LOC_QP_OP_ERR",     "LOC_EEC_OP_ERR",
     "LOC_PROT_ERR",     "WR_FLUSH_ERR",      "MW_BIND_ERR",       "BAD_RESP_ERR",
     "LOC_ACCESS_ERR",   "REM_INV_REQ_ERR",   "REM_ACCESS_ERR",    "REM_OP_ERR",
     "RETRY_EXC_ERR",    "RNR_RETRY_EXC_ERR", "LOC_RDD_VIOL_ERR",  "REM_INV_RD_REQ_ERR",
     "REM_ABORT_ERR",    "INV_EECN_ERR",      "INV_EEC_STATE_ERR", "FATAL_ERR",
     "RESP_TIMEOUT_ERR", "GENERAL_ERR"});

constexpr std::string_view name_of(WcStatus status) {
  const auto index = static_cast<std::size_t>(status);
  return index < kWcStatusNames.size() ? kWcStatusNames[index] : "UNKNOWN";
}

enum class WcOpcode : std::uint32_t {
  send,
  rdma_write,
  rdma_read,
  comp_swap,
  fetch_add,
  local_inv = 7,
  fast_reg_mr = 8,
  recv = 128,
  recv_rdma_with_imm = 129,
};

inline constexpr std::uint32_t kWcGrh = 0x01;
inline constexpr std::uint32_t kWcWithImm = 0x02;
inline constexpr std::uint32_t kWcWithInvalidate = 0x04;
/// The same flag as libibverbs numbers it: the provider passes flags on untranslated.
inline constexpr std::uint32_t kWcUserWithInvalidate = 0x08;
inline constexpr std::uint32_t kWcWithNetworkHdrType = 0x40;

/// The network header that starts the buffer of a UD receive.
inline constexpr std::uint32_t kGrhSize = 40;

struct Cqe {
  std::uint64_t wr_id;
  std::uint64_t qp;  ///< The handle.
  WcOpcode opcode;
  WcStatus status;
  std::uint32_t byte_len;
  std::uint32_t imm_data;
  std::uint32_t src_qp;
  std::uint32_t wc_flags;
  std::uint32_t vendor_err;
  std::uint16_t pkey_index;
  std::uint16_t slid;
  std::uint8_t sl;
  std::uint8_t dlid_path_bits;
  std::uint8_t port_num;
  Mac smac;
  std::uint8_t network_hdr_type;
  std::array<std::uint8_t, 5> reserved2;
  std::uint8_t option_flags;  ///< Reserved in PVRDMA; see options.h.
};

}  // namespace pvrdma::abi
