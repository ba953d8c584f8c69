#include "model/qp/transmit/send_work.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace pvrdma {
namespace {

std::optional<roce::Route> datagram_route(const QpEnvironment& env, const QueuePair& qp,
                                          const abi::AddressVector& to) {
  const abi::GlobalRoute global{
      .dgid = to.dgid,
      .flow_label = to.sl_tclass_flowlabel & 0xFFFFF,
      .sgid_index = to.gid_index,
      .hop_limit = to.hop_limit,
      .traffic_class = static_cast<std::uint8_t>(to.sl_tclass_flowlabel >> 20)};
  return env.objects.gids.route(global, env.mac, to.dmac, qp.qpn);
}

}  // namespace

SendWait SendWork::blocker(const SendContext& context) const {
  const bool may_start =
      context.qp->state() == abi::QpState::rts && !context.registering && !quiesced_;
  const SendWait wait = context.requester.blocker(*context.qp, may_start);
  if (wait != SendWait::none || !context.pace || !context.pace->window_is_full) return wait;
  // What is to fail sends nothing, and its earlier packets may never be acknowledged.
  return context.requester.unsent()->status == abi::WcStatus::success ? SendWait::congestion : wait;
}

void SendWork::set_quiesced(bool quiesced) {
  if (std::exchange(quiesced_, quiesced) == quiesced) return;
  contexts_.for_each([this](SendContext& context) {
    if (context.qp != nullptr) engines_.wake(context);
  });
}

void SendWork::on_doorbell(SendContext& context) {
  if (cache_.acquire(context.handle(), ContextCache::kSendDoorbell)) {
    context.queue.on_send_doorbell({now(), now()});
  } else {
    context.doorbell_at = now();
  }
}

void SendWork::on_new_work(SendContext& context) {
  if (context.qp->flushes_sends()) {
    retirement_.flush(context);
  } else {
    engines_.wake(context);
  }
}

inline void SendWork::set_starvation(SendContext& context, Starvation cause) {
  if (context.starvation == cause) return;
  if (context.starvation != Starvation::none)
    starved_[static_cast<std::size_t>(context.starvation)] += now() - context.starved_since;
  context.starvation = cause;
  context.starved_since = now();
}

void SendWork::on_idle(std::uint32_t handle) {
  SendContext& context = contexts_[handle];
  Starvation cause = Starvation::none;
  switch (blocker(context)) {
    case SendWait::read_limit: cause = Starvation::read_limit; break;
    case SendWait::credit: cause = Starvation::credit; break;
    case SendWait::rnr: cause = Starvation::rnr; break;
    case SendWait::congestion: Pacer::wait_for_window(context); break;
    case SendWait::no_work:
      if (context.queue.waits_for_room()) cause = Starvation::prefetch;
      break;
    default: break;
  }
  set_starvation(context, cause);
}

void SendWork::launch(std::uint32_t handle, SendEngine& engine) {
  SendContext& context = contexts_[handle];
  set_starvation(context, Starvation::none);
  Requester& requester = context.requester;
  const SendWqe& wqe = requester.current();
  if (wqe.status != abi::WcStatus::success) {
    retirement_.finish_oldest(context, wqe.status);
  } else if (wqe.family == roce::Family::unknown) {
    registration_.execute(context);
  } else if (!requester.current_is_fresh() || start(context)) {
    launch_packet(context, engine);
  }
  context.queue.top_up();
}

bool SendWork::start(SendContext& context) {
  Requester& requester = context.requester;
  SendWqe& wqe = requester.current();
  // Nothing is sent of a message that could not be finished. A single packet is checked anyway.
  const bool checked_later = !wqe.expects_data() && wqe.length <= context.qp->mtu;
  if (!checked_later &&
      !env_.memory.allows({context.qp->pd, wqe.expects_data() ? abi::kAccessLocalWrite : 0},
                          wqe.sges)) {
    retirement_.diagnose(context, env_.memory.fault());
    wqe.status = abi::WcStatus::loc_prot_err;
    return false;
  }
  const OperationId operation = env_.operation(*context.qp, requester.current_sequence());
  cache_.report_miss(context.handle(), operation, Stage::schedule);
  env_.scope.milestone(operation, context.waited_for, now(), kNever);
  wqes_.admit(context);
  requester.start_current(context.qp->mtu);
  return true;
}

void SendWork::launch_packet(SendContext& context, SendEngine& engine) {
  Requester& requester = context.requester;
  const QueuePair& qp = *context.qp;
  const SendWqe& wqe = requester.current();
  const std::uint32_t sequence = requester.current_sequence();
  const RequestPacket request =
      requester.next_packet(qp, context.pace ? pacer_.ack_every(context)
                                             : static_cast<std::uint32_t>(env_.params.ack_every));

  std::optional<roce::Route> own_route;
  if (!qp.reliable()) {
    own_route = datagram_route(env_, qp, wqe.header.wr.ud.av);
    if (!own_route) {
      retirement_.diagnose(
          context, fmt::format("gid_index {} is empty, or not of the destination's IP version",
                               wqe.header.wr.ud.av.gid_index));
      requester.abort(sequence, abi::WcStatus::loc_qp_op_err);
      return;
    }
  }
  if (!env_.memory.map({qp.pd}, wqe.sges, request.offset, request.size)) {
    retirement_.diagnose(context, env_.memory.fault());
    requester.abort(sequence, abi::WcStatus::loc_prot_err);
    return;
  }

  Outbound& packet =
      engine.launch(own_route ? *own_route : qp.route, request.headers, request.size);
  if (context.pace) pacer_.count_in_flight(context, request.end_psn, request.headers.ack_request);
  packet.end_psn = request.end_psn;
  packet.expects_response = request.headers.ack_request;
  packet.sequence = sequence;
  packet.generation = requester.generation();
  if (request.end_psn == wqe.end_psn()) packet.operation = env_.operation(*context.qp, sequence);
  if (wqe.inline_data.empty()) {
    engine.fetch_payload(env_.memory.pieces(), wqe.has_flag(abi::kSendFence));
  } else {
    std::ranges::copy(std::span(wqe.inline_data).subspan(request.offset, request.size),
                      packet.payload().begin());
  }
}

bool SendWork::on_leaving(std::uint32_t handle, const Outbound& packet) {
  SendContext& context = contexts_[handle];
  Requester& requester = context.requester;
  if (packet.generation != requester.generation()) return false;
  if (packet.read_failed) {
    if (requester.abort(packet.sequence, abi::WcStatus::loc_prot_err)) requester.discard_launched();
    engines_.wake(context);
    return false;
  }
  if (requester.note_transmitted(packet.end_psn, packet.expects_response)) ++retransmits_;
  if (context.qp->reliable()) {
    acks_.on_transmitted(context);
  } else {
    requester.acknowledge(packet.end_psn);
    retirement_.retire_acknowledged(context, nullptr);
    engines_.wake(context);
  }
  return true;
}

}  // namespace pvrdma
