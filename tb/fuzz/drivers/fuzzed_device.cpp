#include "tb/fuzz/drivers/fuzzed_device.h"

#include <stdexcept>

#include "model/abi/options.h"
#include "model/abi/shared_region.h"

namespace pvrdma::fuzz {
namespace {

constexpr std::uint64_t kSharedRegion = 0x1000;
constexpr std::uint64_t kCommandSlot = 0x1400;
constexpr std::uint64_t kResponseSlot = 0x1800;

/// Small caches and buffers, so that their limits are met, and every design option.
AdapterParams fuzzed_params() {
  return {.device = {.command_time = 0,
                     .max_qp = 16,
                     .max_cq = 16,
                     .max_mr = 16,
                     .max_pd = 16,
                     .max_srq = 4,
                     .max_uar = 4,
                     .first_qpn = 2},
          .options = {true, true, true, false, true, true},
          .dma = {.tlb_entries = 2, .walkers = 2},
          .qp = {.send_engines = 2,
                 .tx_buffer = 8192,
                 .rx_buffer = 8192,
                 .fetch_slots = 2,
                 .wqe_prefetch = 4,
                 .cache_entries = 2}};
}

}  // namespace

FuzzedDevice::FuzzedDevice() : host("host", fuzzed_params()) {}

std::uint64_t FuzzedDevice::take_pages(std::uint32_t count) {
  next_page_ += std::uint64_t{count} * abi::kPageSize;
  return next_page_ - std::uint64_t{count} * abi::kPageSize;
}

std::uint64_t FuzzedDevice::make_directory(std::uint32_t count) {
  const std::uint64_t directory = take_pages(2);
  host.store(directory, directory + abi::kPageSize);
  for (std::uint32_t i = 0; i < count; ++i)
    host.store(directory + abi::kPageSize + 8 * i, take_pages(1));
  return directory;
}

void FuzzedDevice::write_register(abi::Register offset, std::uint32_t value) {
  host.access(tlm::TLM_WRITE_COMMAND,
              BareHost::kBars[abi::kRegisterBar] + static_cast<std::uint32_t>(offset),
              abi::bytes_of(value));
  BareHost::run_for(2 * kMicrosecond);
}

void FuzzedDevice::run_command(std::span<const std::uint8_t> request) {
  host.store_bytes(kCommandSlot, request);
  write_register(abi::Register::request, 0);
}

template <typename Request>
void FuzzedDevice::create(abi::Command code, Request request) {
  request.hdr.cmd = code;
  const std::span<const std::uint8_t> bytes = abi::bytes_of(request);
  run_command(commands.emplace_back(bytes.begin(), bytes.end()));
  const auto header = abi::load<abi::RespHeader>(host.memory(kResponseSlot));
  if (header.ack != abi::kResponseBase + static_cast<std::uint32_t>(code) || header.err != 0)
    throw std::logic_error("a valid command failed after a reset");
}

void FuzzedDevice::set_up() {
  host.power_on();
  commands.clear();
  next_page_ = 2 * abi::kPageSize;
  const std::uint64_t first_uar = BareHost::kBars[abi::kUarBar] >> abi::kPageShift;
  host.store(kSharedRegion, abi::SharedRegion{.driver_version = 20,
                                              .cmd_slot_dma = kCommandSlot,
                                              .resp_slot_dma = kResponseSlot,
                                              .async_ring_pages = {2, 0, make_directory(2)},
                                              .cq_ring_pages = {2, 0, make_directory(2)},
                                              .uar_pfn64 = first_uar});
  write_register(abi::Register::dsr_low, kSharedRegion);
  write_register(abi::Register::dsr_high, 0);
  write_register(abi::Register::imr, 0);
  write_register(abi::Register::ctl, 0);

  using abi::Command;
  create(Command::create_bind,
         abi::CmdCreateBind{.new_gid = kOwnGid, .gid_type = abi::kGidTypeRoceV2});
  create(Command::create_uc, abi::CmdCreateUc{.pfn64 = first_uar + 1});
  for (const std::uint32_t context : {0, 1}) {
    create(Command::create_pd, abi::CmdHandle{.handle = context});
    create(Command::create_cq, abi::CmdCreateCq{.pdir_dma = make_directory(2),
                                                .ctx_handle = context,
                                                .cqe = 16,
                                                .nchunks = 2,
                                                .options = context == 0 ? abi::kOptionRecvInCqe
                                                                        : abi::kOptionCqeValidBit});
  }
  region_directory = make_directory(4);
  const abi::CmdCreateMr user{.start = kRegionStart,
                              .length = 4 * abi::kPageSize,
                              .pdir_dma = region_directory,
                              .access_flags = 0xF,
                              .nchunks = 4};
  std::array regions{user, abi::CmdCreateMr{.access_flags = 1, .flags = abi::kMrFlagDma},
                     abi::CmdCreateMr{.flags = abi::kMrFlagFastRegister, .nchunks = 4}, user};
  regions.back().pd_handle = 1;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    create(Command::create_mr, regions[i]);
    keys[i] = abi::load<abi::RespCreateMr>(host.memory(kResponseSlot)).lkey;
  }
  const std::uint64_t srq = make_directory(2);
  srq_page = srq + 2 * abi::kPageSize;
  create(Command::create_srq, abi::CmdCreateSrq{.pdir_dma = srq,
                                                .pd_handle = 1,
                                                .nchunks = 2,
                                                .attrs = {.max_wr = kDepth, .max_sge = 2}});
  create(Command::modify_srq,
         abi::CmdModifySrq{.attr_mask = abi::kSrqLimit, .attrs = {.srq_limit = 2}});
  for (std::uint32_t index = 0; index < kQps; ++index) create_qp(index);
}

void FuzzedDevice::create_qp(std::uint32_t index) {
  constexpr std::array<std::uint32_t, kQps> kPeers{3, 2, 9, 5, 0};
  const bool shared = index == 3;
  const bool reliable = index != 4;
  const std::uint64_t directory = make_directory(3);
  qp_pages[index] = directory + 2 * abi::kPageSize;
  const std::uint32_t owner = shared ? 1 : 0;
  create(abi::Command::create_qp,
         abi::CmdCreateQp{.pdir_dma = directory,
                          .pd_handle = owner,
                          .send_cq_handle = owner,
                          .recv_cq_handle = owner,
                          .max_send_wr = kDepth,
                          .max_recv_wr = kDepth,
                          .max_send_sge = 2,
                          .max_recv_sge = 2,
                          .max_inline_data = 32,
                          .total_chunks = 3,
                          .send_chunks = 1,
                          .qp_type = reliable ? abi::QpType::rc : abi::QpType::ud,
                          .is_srq = static_cast<std::uint8_t>(owner)});

  abi::QpAttr attr{.path_mtu = 1,
                   .dest_qp_num = kPeers[index],
                   .qp_access_flags = 0xF,
                   .max_rd_atomic = 2,
                   .max_dest_rd_atomic = 2,
                   .min_rnr_timer = 1,
                   .port_num = 1,
                   .timeout = 2,
                   .retry_cnt = 2,
                   .rnr_retry = 2,
                   .ah_attr = {.grh = {.dgid = index == 2 ? kPeerGid : kOwnGid}}};
  constexpr std::array<std::array<std::uint32_t, 2>, 3> kMasks{
      {{0x71, 0x39}, {0x1, 0x129181}, {0x10001, 0x12E01}}};
  for (std::uint32_t step = 0; step < kMasks.size(); ++step) {
    attr.qp_state = static_cast<abi::QpState>(step + 1);
    create(abi::Command::modify_qp, abi::CmdModifyQp{.qp_handle = kFirstQp + index,
                                                     .attr_mask = kMasks[step][reliable ? 1 : 0],
                                                     .attrs = attr});
  }
}

}  // namespace pvrdma::fuzz
