#pragma once

// The command and response slots. Each structure starts with its header.

#include <array>
#include <cstdint>
#include <string_view>

#include "model/abi/attributes.h"

namespace pvrdma::abi {

enum class Command : std::uint32_t {
  query_port,
  query_pkey,
  create_pd,
  destroy_pd,
  create_mr,
  destroy_mr,
  create_cq,
  resize_cq,
  destroy_cq,
  create_qp,
  modify_qp,
  query_qp,
  destroy_qp,
  create_uc,
  destroy_uc,
  create_bind,
  destroy_bind,
  create_srq,
  modify_srq,
  query_srq,
  destroy_srq,
};

inline constexpr auto kCommandNames = std::to_array<std::string_view>(
    {"QUERY_PORT", "QUERY_PKEY", "CREATE_PD",  "DESTROY_PD",  "CREATE_MR",    "DESTROY_MR",
     "CREATE_CQ",  "RESIZE_CQ",  "DESTROY_CQ", "CREATE_QP",   "MODIFY_QP",    "QUERY_QP",
     "DESTROY_QP", "CREATE_UC",  "DESTROY_UC", "CREATE_BIND", "DESTROY_BIND", "CREATE_SRQ",
     "MODIFY_SRQ", "QUERY_SRQ",  "DESTROY_SRQ"});

/// Whether the driver sleeps until the response interrupt, or goes on once it has read ERR.
constexpr bool driver_waits_for(Command command) {
  switch (command) {
    case Command::destroy_pd:
    case Command::destroy_mr:
    case Command::destroy_cq:
    case Command::destroy_qp:
    case Command::destroy_uc:
    case Command::create_bind:
    case Command::destroy_bind:
    case Command::modify_srq:
    case Command::destroy_srq: return false;
    default: return true;
  }
}

inline constexpr std::uint32_t kCommandSlotSize = 184;
inline constexpr std::uint32_t kResponseSlotSize = 176;
/// A response's `ack` is this plus the command.
inline constexpr std::uint32_t kResponseBase = 0x80000000;

inline constexpr std::uint32_t kMrFlagDma = 1;
inline constexpr std::uint32_t kMrFlagFastRegister = 2;

struct CmdHeader {
  std::uint64_t response;  ///< A cookie to echo.
  Command cmd;
  std::uint32_t reserved;
};

struct RespHeader {
  std::uint64_t response;
  std::uint32_t ack;
  std::uint8_t err;
  std::array<std::uint8_t, 3> reserved;
};

/// Every request that names one object: the destroys of PD, MR, CQ, QP, UC and SRQ, QUERY_SRQ, and
/// CREATE_PD, which names the context.
struct CmdHandle {
  CmdHeader hdr;
  std::uint32_t handle;
  std::uint32_t reserved;
};

/// The response to CREATE_UC, CREATE_PD and CREATE_SRQ.
struct RespHandle {
  RespHeader hdr;
  std::uint32_t handle;
  std::uint32_t reserved;
};

struct CmdQueryPort {
  CmdHeader hdr;
  std::uint8_t port_num;
  std::array<std::uint8_t, 7> reserved;
};

struct RespQueryPort {
  RespHeader hdr;
  PortAttr attrs;
};

struct CmdQueryPkey {
  CmdHeader hdr;
  std::uint8_t port_num;
  std::uint8_t index;
  std::array<std::uint8_t, 6> reserved;
};

struct RespQueryPkey {
  RespHeader hdr;
  std::uint16_t pkey;
  std::array<std::uint8_t, 6> reserved;
};

struct CmdCreateUc {
  CmdHeader hdr;
  std::uint64_t pfn64;  ///< Only the low word counts below version 19.
};

struct CmdCreateMr {
  CmdHeader hdr;
  std::uint64_t start;
  std::uint64_t length;
  std::uint64_t pdir_dma;
  std::uint32_t pd_handle;
  std::uint32_t access_flags;
  std::uint32_t flags;
  std::uint32_t nchunks;
};

struct RespCreateMr {
  RespHeader hdr;
  std::uint32_t mr_handle;
  std::uint32_t lkey;
  std::uint32_t rkey;
  std::uint32_t reserved;
};

struct CmdCreateCq {
  CmdHeader hdr;
  std::uint64_t pdir_dma;
  std::uint32_t ctx_handle;
  std::uint32_t cqe;
  std::uint32_t nchunks;
  std::uint32_t options;  ///< Reserved in PVRDMA; see options.h.
};

struct RespCreateCq {
  RespHeader hdr;
  std::uint32_t cq_handle;
  std::uint32_t cqe;
};

struct CmdResizeCq {
  CmdHeader hdr;
  std::uint32_t cq_handle;
  std::uint32_t cqe;
};

struct RespResizeCq {
  RespHeader hdr;
  std::uint32_t cqe;
  std::uint32_t reserved;
};

struct CmdCreateQp {
  CmdHeader hdr;
  std::uint64_t pdir_dma;
  std::uint32_t pd_handle;
  std::uint32_t send_cq_handle;
  std::uint32_t recv_cq_handle;
  std::uint32_t srq_handle;
  std::uint32_t max_send_wr;
  std::uint32_t max_recv_wr;
  std::uint32_t max_send_sge;
  std::uint32_t max_recv_sge;
  std::uint32_t max_inline_data;
  std::uint32_t lkey;
  std::uint32_t access_flags;
  std::uint16_t total_chunks;  ///< With the header page.
  std::uint16_t send_chunks;   ///< Without it.
  std::uint16_t max_atomic_arg;
  std::uint8_t sq_sig_all;
  QpType qp_type;
  std::uint8_t is_srq;
  std::array<std::uint8_t, 3> reserved;
};

/// Below version 20.
struct RespCreateQp {
  RespHeader hdr;
  std::uint32_t qpn;
  std::uint32_t max_send_wr;
  std::uint32_t max_recv_wr;
  std::uint32_t max_send_sge;
  std::uint32_t max_recv_sge;
  std::uint32_t max_inline_data;
};

struct RespCreateQpV2 {
  RespHeader hdr;
  std::uint32_t qpn;
  std::uint32_t qp_handle;
  std::uint32_t max_send_wr;
  std::uint32_t max_recv_wr;
  std::uint32_t max_send_sge;
  std::uint32_t max_recv_sge;
  std::uint32_t max_inline_data;
};

struct CmdModifyQp {
  CmdHeader hdr;
  std::uint32_t qp_handle;
  std::uint32_t attr_mask;
  QpAttr attrs;
};

struct CmdQueryQp {
  CmdHeader hdr;
  std::uint32_t qp_handle;
  std::uint32_t attr_mask;
};

struct RespQueryQp {
  RespHeader hdr;
  QpAttr attrs;
};

struct CmdCreateBind {
  CmdHeader hdr;
  std::uint32_t mtu;
  std::uint32_t vlan;
  std::uint32_t index;
  Gid new_gid;
  std::uint8_t gid_type;
  std::array<std::uint8_t, 3> reserved;
};

struct CmdDestroyBind {
  CmdHeader hdr;
  std::uint32_t index;
  Gid dest_gid;
  std::uint32_t reserved;
};

struct CmdCreateSrq {
  CmdHeader hdr;
  std::uint64_t pdir_dma;
  std::uint32_t pd_handle;
  std::uint32_t nchunks;
  SrqAttr attrs;
  std::uint8_t srq_type;
  std::array<std::uint8_t, 7> reserved;
};

struct CmdModifySrq {
  CmdHeader hdr;
  std::uint32_t srq_handle;
  std::uint32_t attr_mask;
  SrqAttr attrs;
};

struct RespQuerySrq {
  RespHeader hdr;
  SrqAttr attrs;
};

}  // namespace pvrdma::abi
