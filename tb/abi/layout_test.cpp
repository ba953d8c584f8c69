// layout.tsv holds what a compiler makes of the structures in Linux 6.1's vmw_pvrdma headers.

#include <gmock/gmock.h>

#include <cstddef>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "model/abi/commands.h"
#include "model/abi/ring.h"
#include "model/abi/shared_region.h"
#include "model/abi/work.h"
#include "tb/abi/for_each.h"

namespace pvrdma::abi {
namespace {

/// The recorded layouts, from which each field is struck once it has been compared.
class RecordedLayouts {
 public:
  RecordedLayouts() {
    std::ifstream file(PVRDMA_SOURCE_DIR "/tb/abi/layout.tsv");
    std::string name;
    std::string field;
    std::getline(file, name);
    for (Place place; file >> name >> field >> place.first >> place.second;) {
      places_[name.substr(name.find('_') + 1) + "." + field] = place;
    }
  }

  void compare(const std::string& field, std::size_t offset, std::size_t size) {
    ASSERT_TRUE(places_.contains(field)) << field;
    EXPECT_EQ(Place(offset, size), places_.extract(field).mapped()) << field;
  }

  std::set<std::string> not_compared() const {
    std::set<std::string> fields;
    for (const auto& [field, place] : places_) fields.insert(field);
    return fields;
  }

 private:
  using Place = std::pair<std::size_t, std::size_t>;
  std::map<std::string, Place> places_;
};

#define COMPARE_FIELD(name, field) \
  recorded.compare(name "." #field, offsetof(Ours, field), sizeof(std::declval<Ours>().field));

#define LAYOUT(Type, name, ...)                          \
  {                                                      \
    using Ours = Type;                                   \
    recorded.compare(#name ".(total)", 0, sizeof(Ours)); \
    FOR_EACH(COMPARE_FIELD, #name, __VA_ARGS__)          \
  }

void compare_data(RecordedLayouts& recorded) {
  LAYOUT(AddressVector, av, port_pd, sl_tclass_flowlabel, dgid, src_path_bits, gid_index, stat_rate,
         hop_limit, dmac);
  LAYOUT(Sge, sge, addr, length, lkey);
  LAYOUT(RecvWqeHeader, rq_wqe_hdr, wr_id, num_sge, total_len);
  LAYOUT(SendWqeHeader, sq_wqe_hdr, wr_id, num_sge, total_len, opcode, send_flags, ex, wr, wr.rdma,
         wr.rdma.remote_addr, wr.rdma.rkey, wr.atomic, wr.atomic.remote_addr, wr.atomic.compare_add,
         wr.atomic.swap, wr.atomic.rkey, wr.fast_reg, wr.fast_reg.iova_start,
         wr.fast_reg.pl_pdir_dma, wr.fast_reg.page_shift, wr.fast_reg.page_list_len,
         wr.fast_reg.length, wr.fast_reg.access_flags, wr.fast_reg.rkey, wr.ud, wr.ud.remote_qpn,
         wr.ud.remote_qkey, wr.ud.av);
  LAYOUT(Cqe, cqe, wr_id, qp, opcode, status, byte_len, imm_data, src_qp, wc_flags, vendor_err,
         pkey_index, slid, sl, dlid_path_bits, port_num, smac, network_hdr_type);
  LAYOUT(Ring, ring, prod_tail, cons_head);
  LAYOUT(RingState, ring_state, tx, rx);
  LAYOUT(PortAttr, port_attr, state, max_mtu, active_mtu, gid_tbl_len, port_cap_flags, max_msg_sz,
         bad_pkey_cntr, qkey_viol_cntr, pkey_tbl_len, lid, sm_lid, lmc, max_vl_num, sm_sl,
         subnet_timeout, init_type_reply, active_width, active_speed, phys_state);
  LAYOUT(GlobalRoute, global_route, dgid, flow_label, sgid_index, hop_limit, traffic_class);
  LAYOUT(AhAttr, ah_attr, grh, dlid, vlan_id, sl, src_path_bits, static_rate, ah_flags, port_num,
         dmac);
  LAYOUT(QpCap, qp_cap, max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data);
  LAYOUT(SrqAttr, srq_attr, max_wr, max_sge, srq_limit);
  LAYOUT(QpAttr, qp_attr, qp_state, cur_qp_state, path_mtu, path_mig_state, qkey, rq_psn, sq_psn,
         dest_qp_num, qp_access_flags, pkey_index, alt_pkey_index, en_sqd_async_notify, sq_draining,
         max_rd_atomic, max_dest_rd_atomic, min_rnr_timer, port_num, timeout, retry_cnt, rnr_retry,
         alt_port_num, alt_timeout, cap, ah_attr, alt_ah_attr);
  LAYOUT(DeviceCaps, device_caps, fw_ver, node_guid, sys_image_guid, max_mr_size, page_size_cap,
         atomic_arg_sizes, ex_comp_mask, device_cap_flags2, max_fa_bit_boundary,
         log_max_atomic_inline_arg, vendor_id, vendor_part_id, hw_ver, max_qp, max_qp_wr,
         device_cap_flags, max_sge, max_sge_rd, max_cq, max_cqe, max_mr, max_pd, max_qp_rd_atom,
         max_ee_rd_atom, max_res_rd_atom, max_qp_init_rd_atom, max_ee_init_rd_atom, max_ee, max_rdd,
         max_mw, max_raw_ipv6_qp, max_raw_ethy_qp, max_mcast_grp, max_mcast_qp_attach,
         max_total_mcast_qp_attach, max_ah, max_fmr, max_map_per_fmr, max_srq, max_srq_wr,
         max_srq_sge, max_uar, gid_tbl_len, max_pkeys, local_ca_ack_delay, phys_port_cnt, mode,
         atomic_ops, bmme_flags, gid_types, max_fast_reg_page_list_len);
  LAYOUT(RingPageInfo, ring_page_info, num_pages, pdir_dma);
  LAYOUT(SharedRegion, device_shared_region, driver_version, pad, gos_info, cmd_slot_dma,
         resp_slot_dma, async_ring_pages, cq_ring_pages, uar_pfn64, caps);
  LAYOUT(Eqe, eqe, type, info);
  LAYOUT(Cqne, cqne, info);
}

void compare_commands(RecordedLayouts& recorded) {
  LAYOUT(CmdHeader, cmd_hdr, response, cmd);
  LAYOUT(RespHeader, cmd_resp_hdr, response, ack, err);
  LAYOUT(CmdQueryPort, cmd_query_port, hdr, port_num);
  LAYOUT(RespQueryPort, cmd_query_port_resp, hdr, attrs);
  LAYOUT(CmdQueryPkey, cmd_query_pkey, hdr, port_num, index);
  LAYOUT(RespQueryPkey, cmd_query_pkey_resp, hdr, pkey);
  LAYOUT(CmdCreateUc, cmd_create_uc, hdr, pfn64);
  LAYOUT(CmdCreateMr, cmd_create_mr, hdr, start, length, pdir_dma, pd_handle, access_flags, flags,
         nchunks);
  LAYOUT(RespCreateMr, cmd_create_mr_resp, hdr, mr_handle, lkey, rkey);
  LAYOUT(CmdCreateCq, cmd_create_cq, hdr, pdir_dma, ctx_handle, cqe, nchunks);
  LAYOUT(RespCreateCq, cmd_create_cq_resp, hdr, cq_handle, cqe);
  LAYOUT(CmdResizeCq, cmd_resize_cq, hdr, cq_handle, cqe);
  LAYOUT(RespResizeCq, cmd_resize_cq_resp, hdr, cqe);
  LAYOUT(CmdCreateSrq, cmd_create_srq, hdr, pdir_dma, pd_handle, nchunks, attrs, srq_type);
  LAYOUT(CmdModifySrq, cmd_modify_srq, hdr, srq_handle, attr_mask, attrs);
  LAYOUT(RespQuerySrq, cmd_query_srq_resp, hdr, attrs);
  LAYOUT(CmdCreateQp, cmd_create_qp, hdr, pdir_dma, pd_handle, send_cq_handle, recv_cq_handle,
         srq_handle, max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data, lkey,
         access_flags, total_chunks, send_chunks, max_atomic_arg, sq_sig_all, qp_type, is_srq);
  LAYOUT(RespCreateQp, cmd_create_qp_resp, hdr, qpn, max_send_wr, max_recv_wr, max_send_sge,
         max_recv_sge, max_inline_data);
  LAYOUT(RespCreateQpV2, cmd_create_qp_resp_v2, hdr, qpn, qp_handle, max_send_wr, max_recv_wr,
         max_send_sge, max_recv_sge, max_inline_data);
  LAYOUT(CmdModifyQp, cmd_modify_qp, hdr, qp_handle, attr_mask, attrs);
  LAYOUT(CmdQueryQp, cmd_query_qp, hdr, qp_handle, attr_mask);
  LAYOUT(RespQueryQp, cmd_query_qp_resp, hdr, attrs);
  LAYOUT(CmdCreateBind, cmd_create_bind, hdr, mtu, vlan, index, new_gid, gid_type);
  LAYOUT(CmdDestroyBind, cmd_destroy_bind, hdr, index, dest_gid);
  recorded.compare("cmd_req.(total)", 0, kCommandSlotSize);
  recorded.compare("cmd_resp.(total)", 0, kResponseSlotSize);
}

template <typename Ours>
void compare_handle(RecordedLayouts& recorded, const std::string& name, const std::string& field) {
  recorded.compare(name + ".(total)", 0, sizeof(Ours));
  recorded.compare(name + ".hdr", offsetof(Ours, hdr), sizeof(Ours::hdr));
  recorded.compare(name + "." + field, offsetof(Ours, handle), sizeof(Ours::handle));
}

void compare_handles(RecordedLayouts& recorded) {
  compare_handle<RespHandle>(recorded, "cmd_create_uc_resp", "ctx_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_uc", "ctx_handle");
  compare_handle<CmdHandle>(recorded, "cmd_create_pd", "ctx_handle");
  compare_handle<RespHandle>(recorded, "cmd_create_pd_resp", "pd_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_pd", "pd_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_mr", "mr_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_cq", "cq_handle");
  compare_handle<RespHandle>(recorded, "cmd_create_srq_resp", "srqn");
  compare_handle<CmdHandle>(recorded, "cmd_query_srq", "srq_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_srq", "srq_handle");
  compare_handle<CmdHandle>(recorded, "cmd_destroy_qp", "qp_handle");
}

TEST(Layout, EveryFieldLiesWhereLinuxHasIt) {
  RecordedLayouts recorded;
  compare_data(recorded);
  compare_commands(recorded);
  compare_handles(recorded);

  using testing::ContainsRegex;
  const auto padding = ContainsRegex(R"(\.reserved2?$)");
  const auto other_view =
      ContainsRegex(R"(\.(uar_)?pfn$|\.ex\.|^(cmd_req|cmd_resp|gid|gos_info|grh)\.)");
  const auto unused_by_linux = ContainsRegex("masked_atomics|^ex_|^cmd_destroy_qp_resp");
  EXPECT_THAT(recorded.not_compared(), testing::Each(AnyOf(padding, other_view, unused_by_linux)));
}

}  // namespace
}  // namespace pvrdma::abi
