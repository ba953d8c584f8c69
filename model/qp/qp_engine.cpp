#include "model/qp/qp_engine.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "model/core/payload_data.h"
#include "model/qp/qp_dump.h"
#include "model/qp/qp_parts.h"

namespace pvrdma {
QpEngine::QpEngine(const sc_core::sc_module_name& name, const Environment& environment,
                   const SliceFactory& make_slice, const SliceParams& slice_params,
                   const SliceLimits& limits)
    : sc_module(name),
      doorbells("doorbells",
                [this](Payload& payload, Time at) { return on_doorbell(payload, at); }),
      parts_(std::make_unique<QpParts>(
          QpEnvironment{environment.params, environment.options, environment.scope, environment.mac,
                        environment.objects, dma, environment.port_rate},
          interrupt, [&] { return make_slice(slice_params, limits, environment.scope, *this); })) {}

QpEngine::~QpEngine() = default;

TargetPort::Socket& QpEngine::ethernet_in() { return parts_->receive_buffer.socket(); }

InitiatorPort::Socket& QpEngine::ethernet_out() { return parts_->egress.socket(); }

void QpEngine::set_paused_priorities(std::uint8_t priorities) {
  parts_->egress.set_paused_priorities(priorities);
}

Time QpEngine::on_doorbell(Payload& payload, Time at) {
  const auto offset = static_cast<std::uint32_t>(payload.get_address());
  if (payload.is_write()) {
    parts_->doorbells.write_uar(offset, data_of(payload));
  } else if (payload.is_read()) {
    parts_->env.scope.diagnose(
        "bad_access", fmt::format("read of BAR2 offset {:#x}; doorbells are write-only", offset),
        now());
    std::ranges::fill(data_of(payload), 0);
  }
  doorbells.respond(payload, tlm::TLM_OK_RESPONSE, at);
  return at;
}

void QpEngine::add(QueuePair& qp) {
  parts_->add(qp);
  set_up({ObjectKind::qp, qp.handle, true, qp.uar_page});
}

void QpEngine::add(const CompletionQueue& cq) {
  set_up({ObjectKind::cq, cq.handle, true, parts_->env.objects.uar_page_of(cq.context),
          static_cast<std::uint32_t>(std::countr_zero(cq.ring.geometry.entries)), cq.valid_bit});
}

void QpEngine::add(SharedReceiveQueue& srq) {
  parts_->shared_queues.make(srq.handle, parts_->receive_services).serve(srq);
  set_up({ObjectKind::srq, srq.handle, true, srq.uar_page});
}

void QpEngine::remove(const QueuePair& qp) {
  parts_->states.restart(qp.handle, nullptr);
  set_up({ObjectKind::qp, qp.handle, false});
}

void QpEngine::remove(const CompletionQueue& cq) {
  for (QueuePair* qp : parts_->env.objects.users_of(cq)) {
    if (qp->send_cq == cq.handle) qp->send_cq = kNoHandle;
    if (qp->recv_cq == cq.handle) qp->recv_cq = kNoHandle;
    parts_->states.fail(qp->handle, abi::EventType::qp_fatal);
  }
  set_up({ObjectKind::cq, cq.handle, false});
}

void QpEngine::remove(const SharedReceiveQueue& srq) {
  for (QueuePair* qp : parts_->env.objects.users_of(srq)) {
    qp->srq = kNoHandle;
    parts_->receives[qp->handle].receives = nullptr;
    parts_->states.fail(qp->handle, abi::EventType::qp_fatal);
  }
  parts_->shared_queues[srq.handle].detach();
  set_up({ObjectKind::srq, srq.handle, false});
}

void QpEngine::set_up(const SliceSetup& setup) {
  setups_.push(parts_->slice_work.enter());
  parts_->slice->set_up(setup);
}

void QpEngine::on_modified(const QueuePair& qp, abi::QpState before, std::uint32_t mask) {
  parts_->states.on_modified(qp.handle, before, mask);
}

abi::QpAttr QpEngine::query(const QueuePair& qp) const {
  abi::QpAttr attr = qp.attr;
  attr.cur_qp_state = attr.qp_state;
  attr.sq_psn = parts_->sends[qp.handle].requester.next_psn().value();
  attr.rq_psn = parts_->receives[qp.handle].responder.expected().value();
  return attr;
}

void QpEngine::count_violations(abi::PortAttr& port) const {
  parts_->ingress.count_violations(port);
}

void QpEngine::attach_event_rings(HostRing async, HostRing notifications) {
  parts_->completions.attach_event_rings(std::move(async), std::move(notifications));
}

void QpEngine::set_quiesced(bool quiesced) { parts_->send_work.set_quiesced(quiesced); }

void QpEngine::reset() {
  parts_->shared_queues.for_each([](ReceiveQueue& queue) { queue.detach(); });
  parts_->sends.for_each([this](const SendContext& send) {
    if (send.qp != nullptr) parts_->states.restart(send.handle(), nullptr);
  });
  attach_event_rings({}, {});
  set_quiesced(false);
  parts_->slice->reset();
  parts_->completions.reset();
  while (!setups_.empty()) on_setup_done();
}

DrainBarrier& QpEngine::slice_work() { return parts_->slice_work; }

std::string QpEngine::dump(bool only_waiting) const {
  return dump_qps(parts_->sends, parts_->receives, parts_->send_work, parts_->egress, only_waiting);
}

void QpEngine::on_work(QueueWork work) { parts_->doorbells.on_work(work); }

void QpEngine::on_reject(const Reject& reject) { parts_->doorbells.on_reject(reject); }

void QpEngine::on_setup_done() {
  if (!setups_.empty()) parts_->slice_work.leave(setups_.pop());
}

void QpEngine::on_cqe_write(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot, bool phase) {
  parts_->completions.write_cqe(cq, tag, slot, phase);
}

void QpEngine::on_cqe_dropped(std::uint32_t /*cq*/, std::uint32_t tag) {
  parts_->completions.drop_cqe(tag);
}

void QpEngine::on_index_write(std::uint32_t cq, std::uint32_t producer) {
  parts_->completions.write_index(cq, producer);
}

void QpEngine::on_index_read(IndexRead read) { parts_->completions.read_index(read); }

void QpEngine::on_notify(std::uint32_t cq) { parts_->completions.notify(cq); }

void QpEngine::on_overflow(std::uint32_t cq) { parts_->completions.overflow(cq); }

}  // namespace pvrdma
