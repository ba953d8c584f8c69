#pragma once

// The device shared region, and the entries of the two rings that it names.

#include <cstdint>

namespace pvrdma::abi {

inline constexpr std::uint8_t kGidTypeRoceV1 = 1;
inline constexpr std::uint8_t kGidTypeRoceV2 = 2;
inline constexpr std::uint8_t kAtomicCompareSwap = 1;
inline constexpr std::uint8_t kAtomicFetchAdd = 2;
inline constexpr std::uint8_t kBmmeLocalInvalidate = 1;
inline constexpr std::uint8_t kBmmeRemoteInvalidate = 2;
inline constexpr std::uint8_t kBmmeFastRegister = 4;
inline constexpr std::uint32_t kMaxFastRegPages = 128;
/// What Linux gives each of the two rings, header page included.
inline constexpr std::uint32_t kDeviceRingPages = 4;

struct DeviceCaps {
  std::uint64_t fw_ver;
  std::uint64_t node_guid;       ///< Big-endian.
  std::uint64_t sys_image_guid;  ///< Big-endian.
  std::uint64_t max_mr_size;
  std::uint64_t page_size_cap;
  std::uint64_t atomic_arg_sizes;
  std::uint32_t ex_comp_mask;
  std::uint32_t device_cap_flags2;
  std::uint32_t max_fa_bit_boundary;
  std::uint32_t log_max_atomic_inline_arg;
  std::uint32_t vendor_id;
  std::uint32_t vendor_part_id;
  std::uint32_t hw_ver;
  std::uint32_t max_qp;
  std::uint32_t max_qp_wr;
  std::uint32_t device_cap_flags;
  std::uint32_t max_sge;
  std::uint32_t max_sge_rd;
  std::uint32_t max_cq;
  std::uint32_t max_cqe;
  std::uint32_t max_mr;
  std::uint32_t max_pd;
  std::uint32_t max_qp_rd_atom;
  std::uint32_t max_ee_rd_atom;
  std::uint32_t max_res_rd_atom;
  std::uint32_t max_qp_init_rd_atom;
  std::uint32_t max_ee_init_rd_atom;
  std::uint32_t max_ee;
  std::uint32_t max_rdd;
  std::uint32_t max_mw;
  std::uint32_t max_raw_ipv6_qp;
  std::uint32_t max_raw_ethy_qp;
  std::uint32_t max_mcast_grp;
  std::uint32_t max_mcast_qp_attach;
  std::uint32_t max_total_mcast_qp_attach;
  std::uint32_t max_ah;
  std::uint32_t max_fmr;
  std::uint32_t max_map_per_fmr;
  std::uint32_t max_srq;
  std::uint32_t max_srq_wr;
  std::uint32_t max_srq_sge;
  std::uint32_t max_uar;
  std::uint32_t gid_tbl_len;
  std::uint16_t max_pkeys;
  std::uint8_t local_ca_ack_delay;
  std::uint8_t phys_port_cnt;
  std::uint8_t mode;
  std::uint8_t atomic_ops;
  std::uint8_t bmme_flags;
  std::uint8_t gid_types;
  std::uint32_t max_fast_reg_page_list_len;
};

struct RingPageInfo {
  std::uint32_t num_pages;
  std::uint32_t reserved;
  std::uint64_t pdir_dma;
};

struct SharedRegion {
  std::uint32_t driver_version;
  std::uint32_t pad;
  std::uint64_t gos_info;  ///< Bits 1:0 word size, 5:2 type, 21:6 version.
  std::uint64_t cmd_slot_dma;
  std::uint64_t resp_slot_dma;
  RingPageInfo async_ring_pages;
  RingPageInfo cq_ring_pages;
  std::uint64_t uar_pfn64;  ///< Only the low word counts below version 19.
  DeviceCaps caps;
};

enum class EventType : std::uint32_t {
  cq_err,
  qp_fatal,
  qp_req_err,
  qp_access_err,
  comm_est,
  sq_drained,
  path_mig,
  path_mig_err,
  device_fatal,
  port_active,
  port_err,
  lid_change,
  pkey_change,
  sm_change,
  srq_err,
  srq_limit_reached,
  qp_last_wqe_reached,
  client_reregister,
  gid_change,
};

/// An entry of the async ring.
struct Eqe {
  EventType type;
  std::uint32_t info;  ///< The handle of what it concerns.
};

/// An entry of the CQ notification ring.
struct Cqne {
  std::uint32_t info;  ///< The CQ's handle.
};

}  // namespace pvrdma::abi
