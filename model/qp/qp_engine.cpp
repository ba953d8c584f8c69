#include "model/qp/qp_engine.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "model/core/payload_data.h"
#include "model/qp/datapath.h"
#include "model/qp/qp_dump.h"

namespace pvrdma {
namespace {

template <typename T>
T& slot_for(std::vector<std::unique_ptr<T>>& slots, std::uint32_t handle, Datapath& path) {
  if (handle >= slots.size()) slots.resize(handle + 1);
  if (!slots[handle]) slots[handle] = std::make_unique<T>(path);
  return *slots[handle];
}

}  // namespace

QpEngine::QpEngine(const sc_core::sc_module_name& name, const Environment& environment,
                   const SliceFactory& make_slice, const SliceParams& slice_params,
                   const SliceLimits& limits)
    : sc_module(name),
      doorbells("doorbells",
                [this](Payload& payload, Time at) { return on_doorbell(payload, at); }),
      path_(std::make_unique<Datapath>(environment, *this)) {
  path_->slice = make_slice(slice_params, limits, environment.scope, *this);
}

QpEngine::~QpEngine() = default;

TargetPort::Socket& QpEngine::ethernet_in() { return path_->receive_buffer.socket(); }

InitiatorPort::Socket& QpEngine::ethernet_out() { return path_->egress.socket(); }

Time QpEngine::on_doorbell(Payload& payload, Time at) {
  const auto offset = static_cast<std::uint32_t>(payload.get_address());
  if (payload.is_write()) {
    path_->doorbells.write_uar(offset, data_of(payload));
  } else if (payload.is_read()) {
    path_->scope.diagnose(
        "bad_access", fmt::format("read of BAR2 offset {:#x}; doorbells are write-only", offset),
        now());
    std::ranges::fill(data_of(payload), 0);
  }
  doorbells.respond(payload, tlm::TLM_OK_RESPONSE, at);
  return at;
}

void QpEngine::add(QueuePair& qp) {
  path_->states.restart(slot_for(path_->connections, qp.handle, *path_), &qp);
  set_up({ObjectKind::qp, qp.handle, true, qp.uar_page});
}

void QpEngine::add(const CompletionQueue& cq) {
  set_up({ObjectKind::cq, cq.handle, true, path_->objects.uar_page_of(cq.context),
          static_cast<std::uint32_t>(std::countr_zero(cq.ring.geometry.entries)), cq.valid_bit});
}

void QpEngine::add(SharedReceiveQueue& srq) {
  slot_for(path_->shared_queues, srq.handle, *path_).serve(srq);
  set_up({ObjectKind::srq, srq.handle, true, srq.uar_page});
}

void QpEngine::remove(const QueuePair& qp) {
  path_->states.restart(*path_->connection(qp.handle), nullptr);
  set_up({ObjectKind::qp, qp.handle, false});
}

void QpEngine::remove(const CompletionQueue& cq) {
  for (QueuePair* qp : path_->objects.users_of(cq)) {
    if (qp->send_cq == cq.handle) qp->send_cq = kNoHandle;
    if (qp->recv_cq == cq.handle) qp->recv_cq = kNoHandle;
    path_->states.fail(*path_->connection(qp->handle), abi::EventType::qp_fatal);
  }
  set_up({ObjectKind::cq, cq.handle, false});
}

void QpEngine::remove(const SharedReceiveQueue& srq) {
  for (QueuePair* qp : path_->objects.users_of(srq)) {
    Connection& connection = *path_->connection(qp->handle);
    qp->srq = kNoHandle;
    connection.receives = nullptr;
    path_->states.fail(connection, abi::EventType::qp_fatal);
  }
  path_->shared_queues[srq.handle]->detach();
  set_up({ObjectKind::srq, srq.handle, false});
}

void QpEngine::set_up(const SliceSetup& setup) {
  setups_.push(path_->slice_work.enter());
  path_->slice->set_up(setup);
}

void QpEngine::on_modified(const QueuePair& qp, abi::QpState before, std::uint32_t mask) {
  path_->states.on_modified(*path_->connection(qp.handle), before, mask);
}

abi::QpAttr QpEngine::query(const QueuePair& qp) const {
  const Connection& connection = *path_->connection(qp.handle);
  abi::QpAttr attr = qp.attr;
  attr.cur_qp_state = attr.qp_state;
  attr.sq_psn = connection.requester.next_psn().value();
  attr.rq_psn = connection.responder.expected().value();
  return attr;
}

void QpEngine::count_violations(abi::PortAttr& port) const {
  port.bad_pkey_cntr = static_cast<std::uint32_t>(path_->counters.bad_pkeys.value());
  port.qkey_viol_cntr = static_cast<std::uint32_t>(path_->counters.bad_qkeys.value());
}

void QpEngine::attach_event_rings(HostRing async, HostRing notifications) {
  path_->async_events.attach(std::move(async));
  path_->notifications.attach(std::move(notifications));
}

void QpEngine::set_quiesced(bool quiesced) {
  if (std::exchange(path_->quiesced, quiesced) == quiesced) return;
  for (const auto& connection : path_->connections) {
    if (connection && connection->qp != nullptr) path_->wake(*connection);
  }
}

void QpEngine::reset() {
  for (const auto& queue : path_->shared_queues) {
    if (queue) queue->detach();
  }
  for (const auto& connection : path_->connections) {
    if (connection) path_->states.restart(*connection, nullptr);
  }
  attach_event_rings({}, {});
  path_->quiesced = false;
  path_->slice->reset();
  path_->completions.reset();
  while (!setups_.empty()) on_setup_done();
}

DrainBarrier& QpEngine::slice_work() { return path_->slice_work; }

std::string QpEngine::dump(bool only_waiting) const { return dump_qps(*path_, only_waiting); }

void QpEngine::on_work(QueueWork work) { path_->doorbells.on_work(work); }

void QpEngine::on_reject(const Reject& reject) { path_->doorbells.on_reject(reject); }

void QpEngine::on_setup_done() {
  if (!setups_.empty()) path_->slice_work.leave(setups_.pop());
}

void QpEngine::on_cqe_write(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot, bool phase) {
  path_->completions.write_cqe(cq, tag, slot, phase);
}

void QpEngine::on_cqe_dropped(std::uint32_t /*cq*/, std::uint32_t tag) {
  path_->completions.drop_cqe(tag);
}

void QpEngine::on_index_write(std::uint32_t cq, std::uint32_t producer) {
  path_->completions.write_index(cq, producer);
}

void QpEngine::on_index_read(IndexRead read) { path_->completions.read_index(read); }

void QpEngine::on_notify(std::uint32_t cq) {
  if (path_->objects.cqs.find(cq) != nullptr) path_->notifications.push(cq);
}

void QpEngine::on_overflow(std::uint32_t cq) { path_->completions.overflow(cq); }

}  // namespace pvrdma
