#include "sim/host/queue_pair.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "model/abi/options.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint8_t kHopLimit = 64;

WorkRing::Shape send_shape_for(const Driver& driver, const QpInit& init) {
  constexpr abi::Command kCreate = abi::Command::create_qp;
  const abi::DeviceCaps& caps = driver.caps();
  driver.check_limit(kCreate, "max_send_wr", init.send_depth, caps.max_qp_wr, "device.max_qp_wr");
  driver.check_limit(kCreate, "max_send_sge", init.send_sges, caps.max_sge, "device.max_sge");
  const bool inlines = driver.offers(abi::kOptionInline);
  driver.check_limit(kCreate, "max_inline_data", init.max_inline, inlines ? abi::kMaxInlineData : 0,
                     inlines ? "the room in a WQE" : "option.inline is off");
  const std::uint32_t sges = std::max(init.send_sges, 1U);
  return {std::bit_ceil(init.send_depth), sges, abi::send_wqe_stride(sges, init.max_inline),
          !driver.offers(abi::kOptionNoConsumerIndex)};
}

WorkRing::Shape recv_shape_for(const Driver& driver, const QpInit& init) {
  constexpr abi::Command kCreate = abi::Command::create_qp;
  const abi::DeviceCaps& caps = driver.caps();
  driver.check_limit(kCreate, "max_recv_wr", init.recv_depth, caps.max_qp_wr, "device.max_qp_wr");
  driver.check_limit(kCreate, "max_recv_sge", init.recv_sges, caps.max_sge, "device.max_sge");
  WorkRing::Shape shape = ReceiveQueue::shape_for(init.recv_depth, init.recv_sges);
  shape.has_consumer_index = !driver.offers(abi::kOptionNoConsumerIndex);
  return shape;
}

/// The device is told only a code, which most sizes do not have.
std::uint32_t path_mtu_code(const Driver& driver, std::uint32_t bytes) {
  if (bytes == 0) return abi::mtu_code(driver.active_mtu());
  if (!std::has_single_bit(bytes) || bytes < abi::mtu_bytes(1) || bytes > driver.active_mtu()) {
    driver.refuse(
        abi::Command::modify_qp,
        fmt::format("path_mtu is {} bytes; it must be a power of two from {} to {} (device.mtu)",
                    bytes, abi::mtu_bytes(1), driver.active_mtu()));
  }
  return abi::mtu_code(bytes);
}

}  // namespace

QueuePair::QueuePair(ProtectionDomain& pd, CompletionQueue& send_cq, CompletionQueue& recv_cq,
                     const QpInit& init, const SharedReceiveQueue* srq, Cpu* cpu)
    : pd_(pd),
      send_cq_(send_cq),
      recv_cq_(recv_cq),
      cpu_(cpu != nullptr ? cpu : &pd.driver().cpu()),
      type_(init.type),
      send_shape_(send_shape_for(pd.driver(), init)),
      recv_shape_(srq != nullptr ? WorkRing::Shape{} : recv_shape_for(pd.driver(), init)),
      ring_(pd.driver().machine().memory,
            (1 + send_shape_.pages() + recv_shape_.pages()) * abi::kPageSize),
      directory_(pd.driver().machine().memory, ring_),
      sends_({pd.driver().machine().memory, send_shape_, ring_.address(abi::kTxProducerOffset),
              ring_.address(abi::kPageSize)},
             pd.context(), *cpu_, init.max_inline),
      receives_({pd.driver().machine().memory, recv_shape_, ring_.address(abi::kRxProducerOffset),
                 ring_.address((1 + send_shape_.pages()) * abi::kPageSize)},
                *cpu_),
      handle_(pd.driver(), abi::Command::destroy_qp) {
  create(init, srq);
  const Driver& driver = pd.driver();
  const bool indexed = driver.offers(abi::kOptionDoorbellIndex);
  const bool in_cqe =
      driver.offers(abi::kOptionRecvInCqe) && type_ == abi::QpType::rc && srq == nullptr;
  sends_.attach(handle());
  receives_.attach({.address = pd.context().uar_address() +
                               (indexed ? abi::kUarIndexedQpOffset : abi::kUarQpOffset),
                    .value = {abi::kUarQpRecv | handle(), 0},
                    .indexed = indexed},
                   in_cqe);
  if (in_cqe || !recv_shape_.has_consumer_index) recv_cq_.receivers_[handle()] = &receives_;
  if (!send_shape_.has_consumer_index) send_cq_.senders_[handle()] = &sends_;
}

void QueuePair::create(const QpInit& init, const SharedReceiveQueue* srq) {
  Driver& driver = pd_.driver();
  driver.check_limit(abi::Command::create_qp, "total_chunks", directory_.pages(),
                     std::numeric_limits<std::uint16_t>::max(),
                     "pages for both rings; ask for less depth or fewer SGEs");
  const abi::CmdCreateQp request{
      .pdir_dma = directory_.bus_address(),
      .pd_handle = pd_.handle(),
      .send_cq_handle = send_cq_.handle(),
      .recv_cq_handle = recv_cq_.handle(),
      .srq_handle = srq != nullptr ? srq->handle() : 0,
      .max_send_wr = send_shape_.entries,
      .max_recv_wr = recv_shape_.entries,
      .max_send_sge = send_shape_.max_sge,
      .max_recv_sge = recv_shape_.max_sge,
      .max_inline_data = init.max_inline,
      .access_flags = abi::kAccessLocalWrite,
      .total_chunks = static_cast<std::uint16_t>(directory_.pages()),
      .send_chunks = static_cast<std::uint16_t>(send_shape_.pages()),
      .sq_sig_all = static_cast<std::uint8_t>(init.signal_all),
      .qp_type = init.type,
      .is_srq = static_cast<std::uint8_t>(srq != nullptr),
      .reserved = {0, 0,
                   static_cast<std::uint8_t>(driver.caps().device_cap_flags2 &
                                             abi::kOptionNoConsumerIndex)}};
  // Both forms of the response start with the QPN.
  const auto response = driver.command<abi::RespCreateQpV2>(abi::Command::create_qp, request);
  qpn_ = response.qpn;
  handle_.adopt(driver.version() >= abi::kQpHandleVersion ? response.qp_handle : qpn_);
}

QueuePair::~QueuePair() {
  recv_cq_.receivers_.erase(handle());
  send_cq_.senders_.erase(handle());
  if (!handle_.is_live()) return;
  handle_.destroy(cpu_);
  purge_completions();
}

void QueuePair::purge_completions() {
  send_cq_.purge(handle());
  if (&recv_cq_ != &send_cq_) recv_cq_.purge(handle());
}

void QueuePair::modify(const abi::QpAttr& attrs, std::uint32_t mask) {
  cpu_->settle();
  pd_.driver().command(abi::Command::modify_qp,
                       abi::CmdModifyQp{.qp_handle = handle(), .attr_mask = mask, .attrs = attrs});
  if ((mask & abi::kQpState) != 0 && attrs.qp_state == abi::QpState::reset) {
    sends_.reset();
    receives_.reset();
    purge_completions();
  }
}

abi::QpAttr QueuePair::query() {
  const abi::CmdQueryQp request{.qp_handle = handle(), .attr_mask = abi::kQpState};
  return pd_.driver().command<abi::RespQueryQp>(abi::Command::query_qp, request).attrs;
}

void QueuePair::connect(const QpAddress& peer, const Connection& connection) {
  const Driver& driver = pd_.driver();
  const auto rd_atomic =
      connection.rd_atomic.value_or(static_cast<std::uint8_t>(driver.caps().max_qp_rd_atom));
  abi::QpAttr attrs{
      .path_mtu = path_mtu_code(driver, type_ == abi::QpType::rc ? connection.mtu : 0),
      .qkey = type_ == abi::QpType::gsi ? abi::kGsiQkey : connection.qkey,
      .rq_psn = connection.recv_psn,
      .sq_psn = connection.send_psn,
      .dest_qp_num = peer.qpn,
      .qp_access_flags = connection.access,
      .max_rd_atomic = rd_atomic,
      .max_dest_rd_atomic = rd_atomic,
      .min_rnr_timer = connection.rnr_timer,
      .port_num = 1,
      .timeout = connection.timeout,
      .retry_cnt = connection.retries,
      .rnr_retry = connection.rnr_retries,
      .reserved = connection.share.bytes(),
      .ah_attr = {.grh = {.dgid = peer.gid,
                          .sgid_index = connection.gid_index,
                          .hop_limit = kHopLimit,
                          .traffic_class = connection.traffic_class},
                  .ah_flags = abi::kAhGrh,
                  .port_num = 1,
                  .dmac = peer.mac}};
  const auto step = [&](abi::QpState state, std::uint32_t rc_mask, std::uint32_t datagram_mask) {
    if (state > connection.stop_at) return;
    attrs.qp_state = state;
    const bool shares = state == abi::QpState::rtr && attrs.reserved != abi::QpShare::Bytes{};
    modify(attrs, abi::kQpState | (shares ? abi::kQpShare : 0) |
                      (type_ == abi::QpType::rc ? rc_mask : datagram_mask));
  };
  step(abi::QpState::init, abi::kQpPkeyIndex | abi::kQpPort | abi::kQpAccessFlags,
       abi::kQpPkeyIndex | abi::kQpQkey | (type_ == abi::QpType::gsi ? 0 : abi::kQpPort));
  step(abi::QpState::rtr,
       abi::kQpAv | abi::kQpPathMtu | abi::kQpDestQpn | abi::kQpRqPsn | abi::kQpMaxDestRdAtomic |
           abi::kQpMinRnrTimer,
       0);
  step(
      abi::QpState::rts,
      abi::kQpTimeout | abi::kQpRetryCnt | abi::kQpRnrRetry | abi::kQpSqPsn | abi::kQpMaxQpRdAtomic,
      abi::kQpSqPsn);
}

QpAddress QueuePair::address(std::uint8_t gid_index) const {
  return {pd_.driver().gid(gid_index), pd_.driver().mac(), qpn_};
}

abi::UdOperands QueuePair::route_to(const QpAddress& peer, std::uint32_t qkey,
                                    std::uint8_t gid_index) const {
  return {.remote_qpn = peer.qpn,
          .remote_qkey = qkey,
          .av = {.port_pd = 1U << 24 | pd_.handle(),
                 .dgid = peer.gid,
                 .src_path_bits = 0x80,
                 .gid_index = gid_index,
                 .hop_limit = kHopLimit,
                 .dmac = peer.mac}};
}

void connect(QueuePair& first, QueuePair& second, const Connection& connection) {
  Connection reverse = connection;
  std::swap(reverse.send_psn, reverse.recv_psn);
  first.connect(second.address(connection.gid_index), connection);
  second.connect(first.address(connection.gid_index), reverse);
}

}  // namespace pvrdma::sim
