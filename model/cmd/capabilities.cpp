#include "model/cmd/capabilities.h"

#include <array>

#include "model/abi/options.h"

namespace pvrdma {
namespace {

/// The EUI-64 of a MAC, in the big-endian order that the field has.
std::uint64_t guid_of(const abi::Mac& mac) {
  const std::array<std::uint8_t, 8> eui{
      static_cast<std::uint8_t>(mac[0] ^ 2), mac[1], mac[2], 0xFF, 0xFE, mac[3], mac[4], mac[5]};
  return abi::load<std::uint64_t>(eui);
}

std::uint32_t offered_options(const DesignOptions& options) {
  return (options.doorbell_index ? abi::kOptionDoorbellIndex : 0) |
         (options.wqe_push ? abi::kOptionWqePush : 0) |
         (options.inline_data ? abi::kOptionInline : 0) |
         (options.cqe_valid_bit ? abi::kOptionCqeValidBit : 0) |
         (options.recv_in_cqe ? abi::kOptionRecvInCqe : 0) |
         (options.compact_wqe ? abi::kOptionCompactWqe : 0) |
         (options.no_consumer_index ? abi::kOptionNoConsumerIndex : 0);
}

}  // namespace

abi::DeviceCaps capabilities_of(const Device& device) {
  constexpr std::uint32_t kBadKeyCounters = 1U << 1 | 1U << 2;
  constexpr std::uint32_t kCurrentStateModify = 1U << 7;
  constexpr std::uint32_t kSystemImageGuid = 1U << 11;
  const DeviceParams& params = device.params;
  const auto limit = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };

  abi::DeviceCaps caps{};
  caps.fw_ver = std::uint64_t{1} << 32;
  caps.node_guid = caps.sys_image_guid = guid_of(device.mac);
  caps.max_mr_size = std::uint64_t{abi::kMaxDirectoryPages} * abi::kPageSize;
  caps.page_size_cap = abi::kPageSize;
  caps.device_cap_flags2 = offered_options(device.options);
  caps.vendor_id = abi::kVendorId;
  caps.vendor_part_id = abi::kDeviceId;
  caps.hw_ver = abi::kRevisionId;
  caps.max_qp = limit(params.max_qp);
  caps.max_qp_wr = caps.max_srq_wr = limit(params.max_qp_wr);
  caps.device_cap_flags = kBadKeyCounters | kCurrentStateModify | kSystemImageGuid;
  caps.max_sge = caps.max_sge_rd = caps.max_srq_sge = limit(params.max_sge);
  caps.max_cq = limit(params.max_cq);
  caps.max_cqe = limit(params.max_cqe);
  caps.max_mr = limit(params.max_mr);
  caps.max_pd = limit(params.max_pd);
  caps.max_qp_rd_atom = caps.max_qp_init_rd_atom = limit(params.max_rd_atomic);
  caps.max_res_rd_atom = limit(params.max_rd_atomic * params.max_qp);
  caps.max_ah = 65536;  // They cost the device nothing.
  caps.max_srq = limit(params.max_srq);
  caps.max_uar = limit(params.max_uar);
  caps.gid_tbl_len = limit(params.gids);
  caps.max_pkeys = 1;
  caps.local_ca_ack_delay = 15;
  caps.phys_port_cnt = 1;
  caps.atomic_ops = abi::kAtomicCompareSwap | abi::kAtomicFetchAdd;
  caps.bmme_flags = abi::kBmmeLocalInvalidate | abi::kBmmeRemoteInvalidate | abi::kBmmeFastRegister;
  caps.gid_types = device.objects.gids.roce_v1() ? abi::kGidTypeRoceV1 : abi::kGidTypeRoceV2;
  caps.max_fast_reg_page_list_len = abi::kMaxFastRegPages;
  return caps;
}

}  // namespace pvrdma
