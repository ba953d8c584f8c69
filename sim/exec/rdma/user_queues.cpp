#include "sim/exec/rdma/user_queues.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "sim/workload/request_kind.h"

namespace pvrdma::exec {
namespace {

using Audience = AddressSpace::Audience;

template <typename Header>
std::span<const abi::Sge> sges_after(const std::uint8_t* wqe, std::uint32_t count) {
  return {reinterpret_cast<const abi::Sge*>(wqe + sizeof(Header)), count};
}

/// They point into `wqes`.
std::vector<sim::ReceiveRequest> receives_in(const std::vector<std::uint8_t>& wqes,
                                             std::uint32_t stride, std::uint32_t max_sge) {
  std::vector<sim::ReceiveRequest> requests;
  for (std::size_t at = 0; at < wqes.size(); at += stride) {
    const auto header = abi::load<abi::RecvWqeHeader>(std::span(wqes).subspan(at));
    requests.push_back({header.wr_id, sges_after<abi::RecvWqeHeader>(
                                          &wqes[at], std::min(header.num_sge, max_sge))});
  }
  return requests;
}

sim::SendRequest send_in(const std::uint8_t* wqe, const sim::QpInit& init) {
  const auto& header = *reinterpret_cast<const abi::SendWqeHeader*>(wqe);
  // The provider lets a negative count through. The device fails this opcode in the same way.
  const bool is_whole = header.num_sge <= init.send_sges;
  sim::SendRequest request{
      .id = header.wr_id,
      .opcode = is_whole ? header.opcode : abi::WrOpcode::lso,
      .sges = sges_after<abi::SendWqeHeader>(wqe, is_whole ? header.num_sge : 0),
      .flags = header.send_flags,
      .remote_address = header.wr.rdma.remote_addr,
      .rkey = header.wr.rdma.rkey,
      .immediate = header.ex};
  if (init.type == abi::QpType::ud) {
    request.to = &header.wr.ud;
  } else if (header.opcode == abi::WrOpcode::atomic_cmp_and_swp ||
             header.opcode == abi::WrOpcode::atomic_fetch_and_add) {
    request.rkey = header.wr.atomic.rkey;
    request.compare_add = header.wr.atomic.compare_add;
    request.swap = header.wr.atomic.swap;
  }
  return request;
}

/// The device writes only consumer indices to a ring of WQEs.
sim::Watch passing_indices_to(PinnedPages& header) {
  return [&header](std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    header.write(offset, bytes, Audience::memory_spinners);
  };
}

}  // namespace

void EventSource::raise_completion() {
  if (file_) file_->push(abi::bytes_of(ib_uverbs_comp_event_desc{user_handle_}), &reads_);
}

std::uint32_t EventSource::close() {
  if (file_) std::exchange(file_, {})->drop(&reads_);
  return reads_;
}

void EventSource::raise(abi::EventType type) {
  if (!file_) return;
  file_->push(
      abi::bytes_of(ib_uverbs_async_event_desc{user_handle_, static_cast<std::uint32_t>(type)}),
      &reads_);
}

ProviderRing::ProviderRing(const PinnedPages& header, std::uint32_t producer_offset,
                           const PinnedPages& slots, std::uint64_t first_slot,
                           std::uint32_t entries, std::uint32_t stride)
    : header_(header),
      producer_offset_(producer_offset),
      slots_(slots),
      first_slot_(first_slot),
      geometry_{entries},
      stride_(stride) {
  fail_unless(
      std::has_single_bit(entries) && first_slot + std::uint64_t{entries} * stride <= slots.size(),
      EINVAL);
}

std::vector<std::uint8_t> ProviderRing::take_new() {
  const std::uint32_t count =
      std::min(geometry_.occupancy(header_.load<std::uint32_t>(producer_offset_), taken_),
               geometry_.entries);
  std::vector<std::uint8_t> wqes(std::size_t{count} * stride_);
  const std::uint32_t slot = geometry_.slot(std::exchange(taken_, taken_ + count));
  const std::size_t before_wrap = std::size_t{std::min(count, geometry_.entries - slot)} * stride_;
  slots_.read(first_slot_ + std::uint64_t{slot} * stride_, std::span(wqes).first(before_wrap));
  if (before_wrap != wqes.size()) slots_.read(first_slot_, std::span(wqes).subspan(before_wrap));
  return wqes;
}

UserCq::UserCq(sim::Context& context, const ib_uverbs_create_cq& request, const RingPlace& ring,
               std::shared_ptr<EventFile> channel, std::shared_ptr<EventFile> async,
               TrafficLog& log)
    : completions(std::move(channel), request.user_handle),
      events(std::move(async), request.user_handle),
      ring_(ring.space, ring.address, ring.size, true),
      queue(context, request.cqe) {
  fail_unless(queue.ring().size() <= ring_.size(), EINVAL);
  queue.on_event([this] { completions.raise_completion(); });
  queue.mirror_to([this, &log, node = context.driver().machine().scope.node()](
                      std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    const bool is_entry = offset >= abi::kPageSize;
    if (is_entry) log.on_completion(node, abi::load<abi::Cqe>(bytes));
    ring_.write(offset, bytes, is_entry ? Audience::nobody : Audience::process);
  });
}

bool UserCq::catch_up(sim::Cpu& core) {
  const abi::RingGeometry geometry{queue.entries()};
  const std::uint32_t taken =
      geometry.occupancy(ring_.load<std::uint32_t>(abi::kRxConsumerOffset),
                         queue.ring().load<std::uint32_t>(abi::kRxConsumerOffset));
  queue.run_on(core);
  for (std::uint32_t i = 0; i < taken && queue.has_entry(); ++i) queue.poll();
  was_empty_ &= taken == 0;
  return taken != 0;
}

void UserCq::note_empty(sim::Cpu& core, bool each) {
  queue.run_on(core);
  if (!std::exchange(was_empty_, true) || each) queue.poll();
}

UserSrq::UserSrq(std::shared_ptr<sim::ProtectionDomain> pd, const ib_uverbs_create_srq& request,
                 const RingPlace& ring, std::shared_ptr<EventFile> async)
    : events(std::move(async), request.user_handle),
      pd_(std::move(pd)),
      pages_(ring.space, ring.address, ring.size, true),
      max_sge_(request.max_sge),
      ring_(pages_, abi::kRxProducerOffset, pages_, abi::kPageSize, request.max_wr,
            abi::recv_wqe_stride(max_sge_)),
      queue(*pd_, request.max_wr, max_sge_) {
  queue.ring().watch(passing_indices_to(pages_));
}

void UserSrq::on_doorbell(sim::Cpu& core) {
  const std::vector<std::uint8_t> wqes = ring_.take_new();
  queue.run_on(core);
  queue.post_recv(receives_in(wqes, ring_.stride(), max_sge_));
}

UserQp::UserQp(Parts parts, const sim::QpInit& qp_init, std::uint32_t inline_limit,
               const RingPlace& sends, const RingPlace& receives, std::shared_ptr<EventFile> async,
               std::uint64_t user_handle, TrafficLog& log)
    : init(qp_init),
      max_inline(inline_limit),
      events(std::move(async), user_handle),
      parts_(std::move(parts)),
      log_(log),
      send_pages_(sends.space, sends.address, sends.size, true),
      sends_(send_pages_, abi::kTxProducerOffset, send_pages_, abi::kPageSize, init.send_depth,
             abi::send_wqe_stride(init.send_sges, 0)),
      pair(*parts_.pd, parts_.send_cq->queue, parts_.recv_cq->queue, init,
           parts_.srq ? &parts_.srq->queue : nullptr) {
  log_.forget(parts_.pd->driver().machine().scope.node(), pair.handle());
  pair.ring().watch(passing_indices_to(send_pages_));
  if (max_inline != 0)
    staged_ = {parts_.pd->driver().machine().memory, std::uint64_t{init.send_depth} * max_inline};
  if (max_inline > init.max_inline) bounce_region_.emplace(*parts_.pd, staged_, 0);
  if (parts_.srq) return;
  receive_pages_.emplace(receives.space, receives.address, receives.size, true);
  receives_.emplace(send_pages_, abi::kRxProducerOffset, *receive_pages_, 0, init.recv_depth,
                    abi::recv_wqe_stride(init.recv_sges));
}

void UserQp::on_send_doorbell(const Thread& thread, sim::Cpu& core) {
  const std::vector<std::uint8_t> wqes = sends_.take_new();
  std::vector<sim::SendRequest> requests;
  for (std::size_t at = 0; at < wqes.size(); at += sends_.stride()) {
    sim::SendRequest request = send_in(&wqes[at], init);
    if (max_inline != 0 && (request.flags & abi::kSendInline) != 0) stage_inline(thread, request);
    requests.push_back(request);
  }
  pair.run_on(core);
  if (!pair.accepts(requests)) return;
  log_.on_post({core, peer_, init.signal_all}, pair.next_operation(), requests);
  pair.post_send(requests);
}

void UserQp::stage_inline(const Thread& thread, sim::SendRequest& request) {
  request.flags &= ~abi::kSendInline;
  const std::optional<sim::Verb> verb = sim::verb_of(request.opcode);
  const std::uint64_t length = sim::length_of(request);
  if ((verb != sim::Verb::send && verb != sim::Verb::write) || length > max_inline) return;
  std::vector<std::uint8_t> data(length);
  std::size_t filled = 0;
  for (const abi::Sge& sge : request.sges.view())
    filled += thread.memory().read_some(sge.addr, std::span(data).subspan(filled, sge.length));
  if (filled != length) return;
  const std::uint64_t offset = std::uint64_t{next_staged_++ % init.send_depth} * max_inline;
  staged_.write(offset, data);
  request.sges = abi::Sge{staged_.address(offset), static_cast<std::uint32_t>(length),
                          bounce_region_ ? bounce_region_->lkey() : 0};
  if (!bounce_region_) request.flags |= abi::kSendInline;
}

void UserQp::on_receive_doorbell(sim::Cpu& core) {
  if (!receives_) return;
  const std::vector<std::uint8_t> wqes = receives_->take_new();
  pair.run_on(core);
  pair.post_recv(receives_in(wqes, receives_->stride(), init.recv_sges));
}

void UserQp::modify(const abi::QpAttr& attrs, std::uint32_t mask) {
  pair.modify(attrs, mask);
  if ((mask & abi::kQpAv) != 0) peer_ = attrs.ah_attr.dmac;
  if ((mask & abi::kQpState) == 0) return;
  is_reset = attrs.qp_state == abi::QpState::reset;
  if (!is_reset) return;
  sends_.reset();
  if (receives_) receives_->reset();
  log_.forget(parts_.pd->driver().machine().scope.node(), pair.handle());
}

}  // namespace pvrdma::exec
