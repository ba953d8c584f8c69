#include "model/qp/receive/atomic_unit.h"

#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma {

AtomicUnit::AtomicUnit(QpEnvironment& env, PayloadWriter& writer, Replies& replies,
                       std::function<void(ReceiveContext&)> on_done)
    : env_(env),
      writer_(writer),
      replies_(replies),
      on_done_(std::move(on_done)),
      usage_(env.scope, "qp.atomic_unit") {}

void AtomicUnit::submit(ReceiveContext& context, const Inbound& inbound) {
  context.awaits_atomic = true;
  jobs_.push({ReceiveRef(context), inbound.packet.headers, inbound.operation, now()});
  if (jobs_.size() == 1) start();
}

// Checked before the read and again before the write, since the region can go at any time.
ReceiveContext* AtomicUnit::prepare(const Job& job) {
  ReceiveContext* context = job.context.get();
  if (context == nullptr || !context->qp->is_receiving() || context->refusal) return nullptr;
  if (env_.memory.map({context->qp->pd, abi::kAccessRemoteAtomic},
                      {job.request.address, sizeof(std::uint64_t), job.request.rkey}))
    return context;
  replies_.refuse(*context, access_refusal(env_.memory.fault()), job.request.psn);
  release(*context);
  return nullptr;
}

void AtomicUnit::start() {
  while (!jobs_.empty() && prepare(jobs_.front()) == nullptr) jobs_.drop_front();
  if (jobs_.empty()) return;
  started_ = now();
  ++usage_.requests;
  usage_.waited += now() - jobs_.front().submitted;
  env_.scope.milestone(jobs_.front().operation, Stage::schedule, now(), kNever);
  operand_ = Frame::allocate(sizeof(std::uint64_t));
  env_.dma.read(env_.memory.pieces().front().location, operand_->bytes(), operand_, true,
                [this](const DmaResult& result) { on_operand(result); });
}

void AtomicUnit::on_operand(const DmaResult& result) {
  operand_ok_ = result.ok;
  const OperationId operation = jobs_.front().operation;
  const Time done = result.at + env_.params.atomic_time;
  env_.scope.milestone(operation, Stage::page_walk, result.walked);
  env_.scope.milestone(operation, Stage::payload_read, result.at, result.wait);
  env_.scope.milestone(operation, Stage::receive, done);
  alarm_.ring_by(done);
}

void AtomicUnit::finish() {
  usage_.busy += now() - started_;
  const Job job = jobs_.pop();
  if (ReceiveContext* context = prepare(job)) {
    if (operand_ok_) {
      const auto original = abi::load<std::uint64_t>(operand_->bytes());
      const bool add = job.request.opcode == roce::Opcode::fetch_add;
      if (add || original == job.request.compare) {
        const FrameRef value =
            Frame::copy_of(abi::bytes_of(job.request.swap_or_add + (add ? original : 0)));
        writer_.scatter(context->handle(), value, value->bytes(), {}, job.request.psn);
      }
      ++atomics_;
      context->responder.finish_atomic(original);
      replies_.respond(*context);
    } else {
      replies_.refuse(
          *context,
          operation_refusal(abi::WcStatus::loc_prot_err, "the atomic's page cannot be read"),
          job.request.psn);
    }
    release(*context);
  }
  start();
}

void AtomicUnit::release(ReceiveContext& context) {
  context.awaits_atomic = false;
  on_done_(context);
}

}  // namespace pvrdma
