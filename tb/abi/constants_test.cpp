// constants.tsv holds the values of the names in Linux 6.1's vmw_pvrdma headers.

#include <gtest/gtest.h>

#include <cctype>
#include <cstdint>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "model/abi/commands.h"
#include "model/abi/registers.h"
#include "model/abi/shared_region.h"
#include "model/abi/work.h"
#include "tb/abi/for_each.h"

namespace pvrdma::abi {
namespace {

class Constants : public testing::Test {
 protected:
  Constants() {
    std::ifstream file(PVRDMA_SOURCE_DIR "/tb/abi/constants.tsv");
    std::string name;
    std::getline(file, name);
    for (std::uint64_t value = 0; file >> name >> value;) {
      values_[name.starts_with("PVRDMA_") ? name.substr(7) : name] = value;
    }
  }

  void expect(const std::string& name, auto value) const {
    ASSERT_TRUE(values_.contains(name)) << name;
    EXPECT_EQ(static_cast<std::uint64_t>(value), values_.at(name)) << name;
  }
  bool exists(const std::string& name) const { return values_.contains(name); }

  /// "QpPort" and "qp_port" both become "QP_PORT".
  static std::string as_in_linux(std::string_view ours) {
    std::string name;
    for (const unsigned char letter : ours) {
      if (std::isupper(letter) != 0 && !name.empty()) name += '_';
      name += static_cast<char>(std::toupper(letter));
    }
    return name;
  }

 private:
  std::map<std::string, std::uint64_t> values_;
};

#define EXPECT_CONSTANT(unused, name) expect(as_in_linux(#name).substr(2), name);
#define EXPECT_ENUMERATOR(prefix, name) expect((prefix) + as_in_linux(#name), Enum::name);
#define ENUMERATORS(Type, prefix, ...)               \
  {                                                  \
    using Enum = Type;                               \
    FOR_EACH(EXPECT_ENUMERATOR, prefix, __VA_ARGS__) \
  }

TEST_F(Constants, EnumerationsCountAsInLinux) {
  ENUMERATORS(QpType, "QPT_", smi, gsi, rc, uc, ud);
  ENUMERATORS(QpState, "QPS_", reset, init, rtr, rts, sqd, sqe, err);
  ENUMERATORS(Command, "CMD_", query_port, query_pkey, create_pd, destroy_pd, create_mr, destroy_mr,
              create_cq, resize_cq, destroy_cq, create_qp, modify_qp, query_qp, destroy_qp,
              create_uc, destroy_uc, create_bind, destroy_bind, create_srq, modify_srq, query_srq,
              destroy_srq);
  ENUMERATORS(Control, "DEVICE_CTL_", activate, unquiesce, reset);
  ENUMERATORS(Vector, "INTR_VECTOR_", response, async, cq);
  ENUMERATORS(EventType, "EVENT_", cq_err, qp_fatal, qp_req_err, qp_access_err, comm_est,
              sq_drained, path_mig, path_mig_err, device_fatal, port_active, port_err, lid_change,
              pkey_change, sm_change, srq_err, srq_limit_reached, qp_last_wqe_reached,
              client_reregister, gid_change);
  ENUMERATORS(WrOpcode, "WR_", rdma_write, rdma_write_with_imm, send, send_with_imm, rdma_read,
              atomic_cmp_and_swp, atomic_fetch_and_add, lso, send_with_inv, rdma_read_with_inv,
              local_inv, fast_reg_mr);
  ENUMERATORS(WcStatus, "WC_", success, loc_len_err, loc_qp_op_err, loc_eec_op_err, loc_prot_err,
              wr_flush_err, mw_bind_err, bad_resp_err, loc_access_err, rem_inv_req_err,
              rem_access_err, rem_op_err, retry_exc_err, rnr_retry_exc_err, loc_rdd_viol_err,
              rem_inv_rd_req_err, rem_abort_err, inv_eecn_err, inv_eec_state_err, fatal_err,
              resp_timeout_err, general_err);
  ENUMERATORS(WcOpcode, "WC_", send, rdma_write, rdma_read, comp_swap, fetch_add, local_inv,
              fast_reg_mr, recv, recv_rdma_with_imm);
}

TEST_F(Constants, FlagsOfTheSameNameHaveTheSameValue) {
  FOR_EACH(EXPECT_CONSTANT, , kAccessLocalWrite, kAccessRemoteWrite, kAccessRemoteRead,
           kAccessRemoteAtomic, kQpState, kQpCurState, kQpEnSqdAsyncNotify, kQpAccessFlags,
           kQpPkeyIndex, kQpPort, kQpQkey, kQpAv, kQpPathMtu, kQpTimeout, kQpRetryCnt, kQpRnrRetry,
           kQpRqPsn, kQpMaxQpRdAtomic, kQpAltPath, kQpMinRnrTimer, kQpSqPsn, kQpMaxDestRdAtomic,
           kQpPathMigState, kQpCap, kQpDestQpn, kPortActive, kAhGrh, kPpn64Version, kUarHandleMask,
           kUarQpOffset, kUarQpSend, kUarQpRecv, kUarCqOffset, kUarCqArm, kUarCqPoll, kUarSrqOffset,
           kUarSrqRecv, kMaxFastRegPages, kSendFence, kSendSignaled, kSendSolicited, kSendInline,
           kWcGrh, kWcWithImm, kWcWithInvalidate, kWcWithNetworkHdrType, kMrFlagDma);
}

TEST_F(Constants, RenamedOnesHaveTheSameValue) {
  expect("PAGE_DIR_MAX_PAGES", kMaxDirectoryPages);
  expect("REV_ID", kRevisionId);
  expect("PCI_RESOURCE_MSIX", kMsixBar);
  expect("PCI_RESOURCE_REG", kRegisterBar);
  expect("PCI_RESOURCE_UAR", kUarBar);
  expect("ROCEV1_VERSION", kRoceV1Version);
  expect("ROCEV2_VERSION", kRoceV2Version);
  expect("QPHANDLE_VERSION", kQpHandleVersion);
  expect("MAX_INTERRUPTS", kVectors);
  expect("UAR_CQ_ARM_SOL", kUarCqArmSolicited);
  expect("CMD_FIRST_RESP", kResponseBase);
  expect("MR_FLAG_FRMR", kMrFlagFastRegister);
  expect("GID_TYPE_FLAG_ROCE_V1", kGidTypeRoceV1);
  expect("GID_TYPE_FLAG_ROCE_V2", kGidTypeRoceV2);
  expect("ATOMIC_OP_COMP_SWAP", kAtomicCompareSwap);
  expect("ATOMIC_OP_FETCH_ADD", kAtomicFetchAdd);
  expect("BMME_FLAG_LOCAL_INV", kBmmeLocalInvalidate);
  expect("BMME_FLAG_REMOTE_INV", kBmmeRemoteInvalidate);
  expect("BMME_FLAG_FAST_REG_WR", kBmmeFastRegister);
  expect("NUM_RING_PAGES", kDeviceRingPages);
  expect("PCI_VENDOR_ID_VMWARE", kVendorId);
  expect("PCI_DEVICE_ID_VMWARE_PVRDMA", kDeviceId);
  expect("REG_VERSION", Register::version);
  expect("REG_DSRLOW", Register::dsr_low);
  expect("REG_DSRHIGH", Register::dsr_high);
  expect("REG_CTL", Register::ctl);
  expect("REG_REQUEST", Register::request);
  expect("REG_ERR", Register::err);
  expect("REG_ICR", Register::icr);
  expect("REG_IMR", Register::imr);
  expect("REG_MACL", Register::mac_low);
  expect("REG_MACH", Register::mac_high);
  for (const std::uint32_t mtu : {256, 512, 1024, 2048, 4096}) {
    expect("MTU_" + std::to_string(mtu), mtu_code(mtu));
    EXPECT_EQ(mtu_bytes(mtu_code(mtu)), mtu);
  }
}

TEST_F(Constants, NameTablesAreInOrder) {
  const auto expect_names = [this](const std::string& prefix, const auto& names) {
    for (std::size_t i = 0; i < names.size(); ++i) expect(prefix + std::string(names[i]), i);
  };
  expect_names("QPS_", kQpStateNames);
  expect_names("CMD_", kCommandNames);
  expect_names("WC_", kWcStatusNames);
  expect("CMD_MAX", kCommandNames.size());
}

TEST_F(Constants, DriverWaitsForNoResponseThatLinuxCallsANoOp) {
  for (std::size_t i = 0; i < kCommandNames.size(); ++i) {
    const std::string name(kCommandNames[i]);
    const bool unread = name == "DESTROY_QP" || name == "MODIFY_SRQ" || name == "DESTROY_SRQ";
    EXPECT_NE(driver_waits_for(static_cast<Command>(i)),
              unread || exists("CMD_" + name + "_RESP_NOOP"))
        << name;
  }
}

}  // namespace
}  // namespace pvrdma::abi
