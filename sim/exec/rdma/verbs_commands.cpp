// The commands of a VerbsFile that make, change and query objects, with the checks and the errors
// of Linux's RDMA core and its vmw_pvrdma driver.

#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/vmw_pvrdma-abi.h>

#include <algorithm>
#include <utility>

#include "sim/exec/rdma/verbs_exchange.h"

namespace pvrdma::exec {
namespace {

constexpr std::uint32_t kPortHasConnectionManager = 1U << 16;
constexpr std::uint32_t kPortHasIpGids = 1U << 26;
constexpr std::uint8_t kEthernet = 2;

sim::Buffer buffer_over(sim::Machine& machine, PinnedPages& pages, TrafficLog& log) {
  sim::Buffer buffer = sim::Buffer::sparse(
      machine.memory, pages.size(), abi::kPageShift,
      [&pages](std::uint64_t offset, std::span<std::uint8_t> bytes) { pages.read(offset, bytes); });
  buffer.forget_dma_writes();
  buffer.watch([&pages, &tally = log.of_node(machine.scope.node())](
                   std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    tally.landed_bytes += bytes.size();
    pages.write(offset, bytes);
  });
  return buffer;
}

/// The members that the command, its response and the device's attributes name alike.
void copy_qp_attributes(const auto& from, auto& to) {
  to.qkey = from.qkey;
  to.rq_psn = from.rq_psn;
  to.sq_psn = from.sq_psn;
  to.dest_qp_num = from.dest_qp_num;
  to.qp_access_flags = from.qp_access_flags;
  to.pkey_index = from.pkey_index;
  to.qp_state = static_cast<decltype(to.qp_state)>(from.qp_state);
  to.cur_qp_state = static_cast<decltype(to.cur_qp_state)>(from.cur_qp_state);
  to.path_mtu = from.path_mtu;
  to.path_mig_state = from.path_mig_state;
  to.max_rd_atomic = from.max_rd_atomic;
  to.max_dest_rd_atomic = from.max_dest_rd_atomic;
  to.min_rnr_timer = from.min_rnr_timer;
  to.port_num = from.port_num;
  to.timeout = from.timeout;
  to.retry_cnt = from.retry_cnt;
  to.rnr_retry = from.rnr_retry;
}

void copy_route(const auto& from, auto& to) {
  std::copy_n(std::begin(from.dgid), sizeof(abi::Gid), std::begin(to.dgid));
  to.flow_label = from.flow_label;
  to.sgid_index = from.sgid_index;
  to.hop_limit = from.hop_limit;
  to.traffic_class = from.traffic_class;
}

/// The kernel finds the peer's MAC address from its GID.
abi::AhAttr resolve(const ib_uverbs_qp_dest& dest, std::span<const NodeIdentity> nodes) {
  fail_unless(dest.is_global != 0 && dest.port_num == 1, EINVAL);
  fail_unless(dest.sgid_index <= sim::kIpv4Gid, ENODATA);
  abi::AhAttr route{
      .sl = dest.sl, .static_rate = dest.static_rate, .ah_flags = abi::kAhGrh, .port_num = 1};
  copy_route(dest, route.grh);
  const Endpoint peer{route.grh.dgid};
  fail_unless(!peer.is_any() && (peer.family() == AF_INET) == (dest.sgid_index == sim::kIpv4Gid),
              EINVAL);
  const std::optional<std::uint32_t> node = node_at(nodes, 0, peer);
  fail_unless(node && !peer.is_loopback(), ETIMEDOUT);
  route.dmac = nodes[*node].mac;
  return route;
}

}  // namespace

VerbsFile::Region::Region(std::shared_ptr<sim::ProtectionDomain> domain,
                          const std::shared_ptr<AddressSpace>& space,
                          const ib_uverbs_reg_mr& request, TrafficLog& log)
    : pd(std::move(domain)),
      pages(space, request.start, request.length,
            (request.access_flags & abi::kAccessLocalWrite) != 0),
      on_bus(buffer_over(pd->driver().machine(), pages, log)),
      region(*pd, on_bus.address(request.start % abi::kPageSize), request.length,
             request.access_flags & sim::kAccessAll, request.hca_va) {}

void VerbsFile::get_context(Exchange& exchange) {
  constexpr std::uint32_t kLargestQpTable = 0xFFFF;
  fail_unless(!context_, EINVAL);
  context_.emplace(around_.driver);
  exchange.to_open = async_ = make_event_file("an asynchronous event");
  exchange.give(ib_uverbs_get_context_resp{.num_comp_vectors = 1});
  // Handles start after those of the management QPs.
  exchange.give(
      pvrdma_alloc_ucontext_resp{std::min(around_.driver.caps().max_qp + 2, kLargestQpTable)});
}

void VerbsFile::query_device(Exchange& exchange) {
  const abi::DeviceCaps& caps = around_.driver.caps();
  constexpr std::uint32_t kAddedByTheDriver = 1U << 10 | 1U << 12 | 1U << 21;
  exchange.give(
      ib_uverbs_query_device_resp{.fw_ver = caps.fw_ver,
                                  .node_guid = caps.node_guid,
                                  .sys_image_guid = caps.sys_image_guid,
                                  .max_mr_size = caps.max_mr_size,
                                  .page_size_cap = caps.page_size_cap,
                                  .vendor_id = caps.vendor_id,
                                  .vendor_part_id = abi::kDeviceId,
                                  .hw_ver = caps.hw_ver,
                                  .max_qp = caps.max_qp,
                                  .max_qp_wr = caps.max_qp_wr,
                                  .device_cap_flags = caps.device_cap_flags | kAddedByTheDriver,
                                  .max_sge = caps.max_sge,
                                  .max_sge_rd = caps.max_sge_rd,
                                  .max_cq = caps.max_cq,
                                  .max_cqe = caps.max_cqe,
                                  .max_mr = caps.max_mr,
                                  .max_pd = caps.max_pd,
                                  .max_qp_rd_atom = caps.max_qp_rd_atom,
                                  .max_qp_init_rd_atom = caps.max_qp_init_rd_atom,
                                  .atomic_cap = caps.atomic_ops != 0 ? 1U : 0U,
                                  .max_ah = caps.max_ah,
                                  .max_srq = caps.max_srq,
                                  .max_srq_wr = caps.max_srq_wr,
                                  .max_srq_sge = caps.max_srq_sge,
                                  .max_pkeys = caps.max_pkeys,
                                  .local_ca_ack_delay = caps.local_ca_ack_delay,
                                  .phys_port_cnt = caps.phys_port_cnt});
}

void VerbsFile::query_port(Exchange& exchange) {
  fail_unless(exchange.take<ib_uverbs_query_port>().port_num == 1, EINVAL);
  const abi::PortAttr port = around_.driver.query_port();
  exchange.give(ib_uverbs_query_port_resp{
      .port_cap_flags = port.port_cap_flags | kPortHasConnectionManager | kPortHasIpGids,
      .max_msg_sz = port.max_msg_sz,
      .bad_pkey_cntr = port.bad_pkey_cntr,
      .qkey_viol_cntr = port.qkey_viol_cntr,
      .gid_tbl_len = port.gid_tbl_len,
      .pkey_tbl_len = port.pkey_tbl_len,
      .state = static_cast<std::uint8_t>(port.state),
      .max_mtu = static_cast<std::uint8_t>(port.max_mtu),
      .active_mtu = static_cast<std::uint8_t>(port.active_mtu),
      .max_vl_num = port.max_vl_num,
      .active_width = port.active_width,
      .active_speed = port.active_speed,
      .phys_state = port.phys_state,
      .link_layer = kEthernet});
}

void VerbsFile::alloc_pd(Exchange& exchange) {
  const auto pd = std::make_shared<sim::ProtectionDomain>(*context_);
  pds_[pd->handle()] = pd;
  exchange.give(ib_uverbs_alloc_pd_resp{pd->handle()});
  exchange.give(pvrdma_alloc_pd_resp{pd->handle()});
}

void VerbsFile::reg_mr(Exchange& exchange) {
  constexpr std::uint32_t kKnown = sim::kAccessAll | IB_UVERBS_ACCESS_MW_BIND |
                                   IB_UVERBS_ACCESS_ZERO_BASED | IB_UVERBS_ACCESS_HUGETLB |
                                   IB_UVERBS_ACCESS_OPTIONAL_RANGE;
  const auto request = exchange.take<ib_uverbs_reg_mr>();
  const std::uint32_t access = request.access_flags;
  const std::uint64_t in_page = request.start % abi::kPageSize;
  fail_unless(in_page == request.hca_va % abi::kPageSize && (access & ~kKnown) == 0 &&
                  ((access & (abi::kAccessRemoteWrite | abi::kAccessRemoteAtomic)) == 0 ||
                   (access & abi::kAccessLocalWrite) != 0) &&
                  request.length <= around_.driver.caps().max_mr_size - in_page,
              EINVAL);
  const auto made = std::make_shared<Region>(object_in(pds_, request.pd_handle), around_.space,
                                             request, around_.log);
  const sim::MemoryRegion& region = made->region;
  regions_[region.handle()] = made;
  exchange.give(ib_uverbs_reg_mr_resp{region.handle(), region.lkey(), region.rkey()});
}

void VerbsFile::create_cq(Exchange& exchange) {
  const auto request = exchange.take<ib_uverbs_create_cq>();
  const auto ring = exchange.take<pvrdma_create_cq>();
  fail_unless(
      request.comp_vector == 0 && request.cqe >= 1 && request.cqe <= around_.driver.caps().max_cqe,
      EINVAL);
  const auto cq = std::make_shared<UserCq>(*context_, request,
                                           RingPlace{around_.space, ring.buf_addr, ring.buf_size},
                                           exchange.channel, async_, around_.log);
  cqs_[cq->queue.handle()] = cq;
  exchange.give(ib_uverbs_create_cq_resp{cq->queue.handle(), cq->queue.entries()});
  exchange.give(pvrdma_create_cq_resp{cq->queue.handle()});
}

void VerbsFile::create_qp(Exchange& exchange) {
  const auto request = exchange.take<ib_uverbs_create_qp>();
  const auto rings = exchange.take<pvrdma_create_qp>();
  const abi::DeviceCaps& caps = around_.driver.caps();
  UserQp::Parts parts{object_in(pds_, request.pd_handle), object_in(cqs_, request.send_cq_handle),
                      object_in(cqs_, request.recv_cq_handle),
                      request.is_srq != 0 ? object_in(srqs_, request.srq_handle) : nullptr};
  const auto type = static_cast<abi::QpType>(request.qp_type);
  fail_unless(type > abi::QpType::gsi, EINVAL);
  fail_unless(type == abi::QpType::rc || type == abi::QpType::ud, EOPNOTSUPP);
  const bool inlines = around_.driver.offers(abi::kOptionInline);
  fail_unless(std::max(request.max_send_wr, request.max_recv_wr) <= caps.max_qp_wr &&
                  std::max(request.max_send_sge, request.max_recv_sge) <= caps.max_sge &&
                  (!inlines || request.max_inline_data <= abi::kMaxInlineData),
              EINVAL);
  const sim::QpInit init{type,
                         request.max_send_wr,
                         request.max_recv_wr,
                         request.max_send_sge,
                         request.max_recv_sge,
                         inlines ? request.max_inline_data : 0,
                         request.sq_sig_all != 0};
  // UCX reuses the buffer of a datagram that it has only just posted, unless it went inline.
  const std::uint32_t inline_limit =
      type == abi::QpType::ud
          ? std::min<std::uint32_t>(request.max_inline_data, abi::kMaxInlineData)
          : init.max_inline;
  const auto qp =
      std::make_shared<UserQp>(std::move(parts), init, inline_limit,
                               RingPlace{around_.space, rings.sbuf_addr, rings.sbuf_size},
                               RingPlace{around_.space, rings.rbuf_addr, rings.rbuf_size}, async_,
                               request.user_handle, around_.log);
  qps_[qp->pair.handle()] = qp;
  exchange.give(ib_uverbs_create_qp_resp{qp->pair.handle(), qp->pair.qpn(), init.send_depth,
                                         init.recv_depth, init.send_sges, init.recv_sges,
                                         inline_limit});
  exchange.give(pvrdma_create_qp_resp{qp->pair.qpn(), qp->pair.handle()});
}

void VerbsFile::query_qp(Exchange& exchange) {
  const auto qp = object_in(qps_, exchange.take<ib_uverbs_query_qp>().qp_handle);
  // Linux does not ask the device about a QP in RESET.
  const abi::QpAttr attrs = qp->is_reset ? abi::QpAttr{} : qp->pair.query();
  ib_uverbs_query_qp_resp response{
      .dest = {.sl = attrs.ah_attr.sl,
               .static_rate = attrs.ah_attr.static_rate,
               .is_global = static_cast<std::uint8_t>(attrs.ah_attr.ah_flags & abi::kAhGrh),
               .port_num = attrs.ah_attr.port_num},
      .max_send_wr = attrs.cap.max_send_wr,
      .max_recv_wr = attrs.cap.max_recv_wr,
      .max_send_sge = attrs.cap.max_send_sge,
      .max_recv_sge = attrs.cap.max_recv_sge,
      .max_inline_data = qp->is_reset ? 0 : qp->max_inline,
      .sq_draining = attrs.sq_draining,
      .sq_sig_all = static_cast<std::uint8_t>(qp->init.signal_all)};
  copy_qp_attributes(attrs, response);
  response.cur_qp_state = response.qp_state;
  copy_route(attrs.ah_attr.grh, response.dest);
  exchange.give(response);
}

void VerbsFile::modify_qp(Exchange& exchange) {
  constexpr std::uint32_t kKnown = (abi::kQpDestQpn << 1) - 1;
  constexpr std::uint32_t kPsnMask = 0xFF'FFFF;
  const auto request = exchange.take<ib_uverbs_modify_qp>();
  fail_unless((request.attr_mask & ~kKnown) == 0, EOPNOTSUPP);
  const auto qp = object_in(qps_, request.qp_handle);
  abi::QpAttr attrs{.en_sqd_async_notify = request.en_sqd_async_notify};
  copy_qp_attributes(request, attrs);
  attrs.rq_psn &= kPsnMask;
  attrs.sq_psn &= kPsnMask;
  if ((request.attr_mask & abi::kQpAv) != 0) attrs.ah_attr = resolve(request.dest, around_.nodes);
  try {
    qp->modify(attrs, request.attr_mask);
  } catch (const sim::DeviceError&) {
    throw CallError{EINVAL};
  }
}

void VerbsFile::create_srq(Exchange& exchange) {
  const auto request = exchange.take<ib_uverbs_create_srq>();
  const auto ring = exchange.take<pvrdma_create_srq>();
  const abi::DeviceCaps& caps = around_.driver.caps();
  fail_unless(request.max_wr <= caps.max_srq_wr && request.max_sge <= caps.max_srq_sge, EINVAL);
  const auto srq =
      std::make_shared<UserSrq>(object_in(pds_, request.pd_handle), request,
                                RingPlace{around_.space, ring.buf_addr, ring.buf_size}, async_);
  const std::uint32_t handle = srq->queue.handle();
  srqs_[handle] = srq;
  exchange.give(ib_uverbs_create_srq_resp{handle, request.max_wr, request.max_sge});
  exchange.give(pvrdma_create_srq_resp{handle});
}

void VerbsFile::modify_srq(Exchange& exchange) {
  const auto request = exchange.take<ib_uverbs_modify_srq>();
  const auto srq = object_in(srqs_, request.srq_handle);
  fail_unless((request.attr_mask & abi::kSrqLimit) != 0, EINVAL);
  try {
    srq->queue.set_limit(request.srq_limit);
  } catch (const sim::DeviceError&) {
    throw CallError{EINVAL};
  }
}

void VerbsFile::query_srq(Exchange& exchange) {
  const abi::SrqAttr attrs =
      object_in(srqs_, exchange.take<ib_uverbs_query_srq>().srq_handle)->queue.query();
  exchange.give(ib_uverbs_query_srq_resp{attrs.max_wr, attrs.max_sge, attrs.srq_limit});
}

}  // namespace pvrdma::exec
