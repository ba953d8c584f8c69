#pragma once

// Attributes of ports, QPs and SRQs, as commands carry them.

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace pvrdma::abi {

using Gid = std::array<std::uint8_t, 16>;
using Mac = std::array<std::uint8_t, 6>;

enum class QpType : std::uint8_t { smi, gsi, rc, uc, ud };
enum class QpState : std::uint32_t { reset, init, rtr, rts, sqd, sqe, err };

inline constexpr auto kQpStateNames =
    std::to_array<std::string_view>({"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"});

constexpr std::string_view name_of(QpState state) {
  return kQpStateNames[static_cast<std::size_t>(state)];
}

/// MTU codes run from 1, for 256 bytes, to 5, for 4096.
constexpr std::uint32_t mtu_bytes(std::uint32_t code) { return 128U << code; }
constexpr std::uint32_t mtu_code(std::uint32_t bytes) {
  return static_cast<std::uint32_t>(std::countr_zero(bytes)) - 7;
}

inline constexpr std::uint32_t kAccessLocalWrite = 1U << 0;
inline constexpr std::uint32_t kAccessRemoteWrite = 1U << 1;
inline constexpr std::uint32_t kAccessRemoteRead = 1U << 2;
inline constexpr std::uint32_t kAccessRemoteAtomic = 1U << 3;

// The bits of MODIFY_QP's mask.
inline constexpr std::uint32_t kQpState = 1U << 0;
inline constexpr std::uint32_t kQpCurState = 1U << 1;
inline constexpr std::uint32_t kQpEnSqdAsyncNotify = 1U << 2;
inline constexpr std::uint32_t kQpAccessFlags = 1U << 3;
inline constexpr std::uint32_t kQpPkeyIndex = 1U << 4;
inline constexpr std::uint32_t kQpPort = 1U << 5;
inline constexpr std::uint32_t kQpQkey = 1U << 6;
inline constexpr std::uint32_t kQpAv = 1U << 7;
inline constexpr std::uint32_t kQpPathMtu = 1U << 8;
inline constexpr std::uint32_t kQpTimeout = 1U << 9;
inline constexpr std::uint32_t kQpRetryCnt = 1U << 10;
inline constexpr std::uint32_t kQpRnrRetry = 1U << 11;
inline constexpr std::uint32_t kQpRqPsn = 1U << 12;
inline constexpr std::uint32_t kQpMaxQpRdAtomic = 1U << 13;
inline constexpr std::uint32_t kQpAltPath = 1U << 14;
inline constexpr std::uint32_t kQpMinRnrTimer = 1U << 15;
inline constexpr std::uint32_t kQpSqPsn = 1U << 16;
inline constexpr std::uint32_t kQpMaxDestRdAtomic = 1U << 17;
inline constexpr std::uint32_t kQpPathMigState = 1U << 18;
inline constexpr std::uint32_t kQpCap = 1U << 19;
inline constexpr std::uint32_t kQpDestQpn = 1U << 20;

inline constexpr std::uint32_t kSrqMaxWr = 1U << 0;
inline constexpr std::uint32_t kSrqLimit = 1U << 1;

inline constexpr std::uint32_t kPortActive = 4;
inline constexpr std::uint16_t kDefaultPkey = 0xFFFF;
inline constexpr std::uint32_t kGsiQkey = 0x80010000;
inline constexpr std::uint8_t kAhGrh = 1;

struct PortAttr {
  std::uint32_t state;
  std::uint32_t max_mtu;
  std::uint32_t active_mtu;
  std::uint32_t gid_tbl_len;
  std::uint32_t port_cap_flags;
  std::uint32_t max_msg_sz;
  std::uint32_t bad_pkey_cntr;
  std::uint32_t qkey_viol_cntr;
  std::uint16_t pkey_tbl_len;
  std::uint16_t lid;
  std::uint16_t sm_lid;
  std::uint8_t lmc;
  std::uint8_t max_vl_num;
  std::uint8_t sm_sl;
  std::uint8_t subnet_timeout;
  std::uint8_t init_type_reply;
  std::uint8_t active_width;
  std::uint8_t active_speed;
  std::uint8_t phys_state;
  std::array<std::uint8_t, 2> reserved;
};

struct GlobalRoute {
  Gid dgid;
  std::uint32_t flow_label;
  std::uint8_t sgid_index;
  std::uint8_t hop_limit;
  std::uint8_t traffic_class;
  std::uint8_t reserved;
};

struct AhAttr {
  GlobalRoute grh;
  std::uint16_t dlid;
  std::uint16_t vlan_id;
  std::uint8_t sl;
  std::uint8_t src_path_bits;
  std::uint8_t static_rate;
  std::uint8_t ah_flags;
  std::uint8_t port_num;
  Mac dmac;
  std::uint8_t reserved;
};

struct QpCap {
  std::uint32_t max_send_wr;
  std::uint32_t max_recv_wr;
  std::uint32_t max_send_sge;
  std::uint32_t max_recv_sge;
  std::uint32_t max_inline_data;
  std::uint32_t reserved;
};

struct QpAttr {
  QpState qp_state;
  QpState cur_qp_state;
  std::uint32_t path_mtu;
  std::uint32_t path_mig_state;
  std::uint32_t qkey;
  std::uint32_t rq_psn;
  std::uint32_t sq_psn;
  std::uint32_t dest_qp_num;
  std::uint32_t qp_access_flags;
  std::uint16_t pkey_index;
  std::uint16_t alt_pkey_index;
  std::uint8_t en_sqd_async_notify;
  std::uint8_t sq_draining;
  std::uint8_t max_rd_atomic;
  std::uint8_t max_dest_rd_atomic;
  std::uint8_t min_rnr_timer;
  std::uint8_t port_num;
  std::uint8_t timeout;
  std::uint8_t retry_cnt;
  std::uint8_t rnr_retry;
  std::uint8_t alt_port_num;
  std::uint8_t alt_timeout;
  std::array<std::uint8_t, 5> reserved;
  QpCap cap;
  AhAttr ah_attr;
  AhAttr alt_ah_attr;
};

struct SrqAttr {
  std::uint32_t max_wr;
  std::uint32_t max_sge;
  std::uint32_t srq_limit;
  std::uint32_t reserved;
};

}  // namespace pvrdma::abi
