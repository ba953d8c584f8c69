#include <gtest/gtest.h>
#include <rdma/vmw_pvrdma-abi.h>

#include <cstddef>
#include <utility>

#include "model/abi/registers.h"
#include "model/abi/work.h"
#include "tb/abi/for_each.h"

namespace pvrdma::abi {
namespace {

#define EXPECT_SAME_FIELD(Theirs, field)                     \
  EXPECT_EQ(offsetof(Ours, field), offsetof(Theirs, field)); \
  EXPECT_EQ(sizeof(std::declval<Ours>().field), sizeof(std::declval<Theirs>().field));

#define EXPECT_SAME_LAYOUT(Type, Theirs, ...)        \
  {                                                  \
    using Ours = Type;                               \
    EXPECT_EQ(sizeof(Ours), sizeof(Theirs));         \
    FOR_EACH(EXPECT_SAME_FIELD, Theirs, __VA_ARGS__) \
  }

TEST(SystemHeader, HasTheSameWorkRequestsAndCompletions) {
  EXPECT_SAME_LAYOUT(AddressVector, pvrdma_av, port_pd, sl_tclass_flowlabel, dgid, src_path_bits,
                     gid_index, stat_rate, hop_limit, dmac);
  EXPECT_SAME_LAYOUT(Sge, pvrdma_sge, addr, length, lkey);
  EXPECT_SAME_LAYOUT(RecvWqeHeader, pvrdma_rq_wqe_hdr, wr_id, num_sge, total_len);
  EXPECT_SAME_LAYOUT(SendWqeHeader, pvrdma_sq_wqe_hdr, wr_id, num_sge, total_len, opcode,
                     send_flags, ex, wr.rdma.remote_addr, wr.rdma.rkey, wr.atomic.remote_addr,
                     wr.atomic.compare_add, wr.atomic.swap, wr.atomic.rkey, wr.fast_reg.iova_start,
                     wr.fast_reg.pl_pdir_dma, wr.fast_reg.page_shift, wr.fast_reg.page_list_len,
                     wr.fast_reg.length, wr.fast_reg.access_flags, wr.fast_reg.rkey,
                     wr.ud.remote_qpn, wr.ud.remote_qkey, wr.ud.av);
  EXPECT_SAME_LAYOUT(Cqe, pvrdma_cqe, wr_id, qp, opcode, status, byte_len, imm_data, src_qp,
                     wc_flags, vendor_err, pkey_index, slid, sl, dlid_path_bits, port_num, smac,
                     network_hdr_type);
}

TEST(SystemHeader, HasTheSameDoorbellsAndCodes) {
  EXPECT_EQ(kUarHandleMask, unsigned{PVRDMA_UAR_HANDLE_MASK});
  EXPECT_EQ(kUarQpSend, unsigned{PVRDMA_UAR_QP_SEND});
  EXPECT_EQ(kUarQpRecv, static_cast<unsigned>(PVRDMA_UAR_QP_RECV));
  EXPECT_EQ(kUarCqOffset, unsigned{PVRDMA_UAR_CQ_OFFSET});
  EXPECT_EQ(kUarCqArm, unsigned{PVRDMA_UAR_CQ_ARM});
  EXPECT_EQ(kUarCqArmSolicited, unsigned{PVRDMA_UAR_CQ_ARM_SOL});
  EXPECT_EQ(kUarSrqOffset, unsigned{PVRDMA_UAR_SRQ_OFFSET});
  EXPECT_EQ(static_cast<int>(WrOpcode::fast_reg_mr), PVRDMA_WR_FAST_REG_MR);
  EXPECT_EQ(static_cast<int>(WcStatus::general_err), PVRDMA_WC_GENERAL_ERR);
  EXPECT_EQ(static_cast<int>(WcOpcode::recv_rdma_with_imm), PVRDMA_WC_RECV_RDMA_WITH_IMM);
}

}  // namespace
}  // namespace pvrdma::abi
