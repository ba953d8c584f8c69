#include "model/qp/atomic_unit.h"

#include "model/abi/bytes.h"
#include "model/qp/datapath.h"

namespace pvrdma {

AtomicUnit::AtomicUnit(Datapath& path) : path_(path), usage_(path.scope, "qp.atomic_unit") {}

void AtomicUnit::submit(Connection& connection, const Inbound& inbound) {
  connection.awaits_atomic = true;
  jobs_.push({connection.ref(), inbound.packet.headers, inbound.operation, now()});
  if (jobs_.size() == 1) start();
}

// Checked before the read and again before the write, since the region can go at any time.
Connection* AtomicUnit::prepare(const Job& job) {
  Connection* connection = job.connection.get();
  if (connection == nullptr || !connection->is_receiving() || connection->refusal) return nullptr;
  if (path_.memory.map({connection->qp->pd, abi::kAccessRemoteAtomic},
                       {job.request.address, sizeof(std::uint64_t), job.request.rkey}))
    return connection;
  path_.replies.refuse(*connection, access_refusal(path_.memory.fault()), job.request.psn);
  release(*connection);
  return nullptr;
}

void AtomicUnit::start() {
  while (!jobs_.empty() && prepare(jobs_.front()) == nullptr) jobs_.drop_front();
  if (jobs_.empty()) return;
  started_ = now();
  ++usage_.requests;
  usage_.waited += now() - jobs_.front().submitted;
  path_.scope.milestone(jobs_.front().operation, Stage::schedule, now(), kNever);
  operand_ = Frame::allocate(sizeof(std::uint64_t));
  path_.dma.read(path_.memory.pieces().front().location, operand_->bytes(), operand_, true,
                 [this](const DmaResult& result) { on_operand(result); });
}

void AtomicUnit::on_operand(const DmaResult& result) {
  operand_ok_ = result.ok;
  const OperationId operation = jobs_.front().operation;
  const Time done = result.at + path_.params.atomic_time;
  path_.scope.milestone(operation, Stage::page_walk, result.walked);
  path_.scope.milestone(operation, Stage::payload_read, result.at, result.wait);
  path_.scope.milestone(operation, Stage::receive, done);
  alarm_.ring_by(done);
}

void AtomicUnit::finish() {
  usage_.busy += now() - started_;
  const Job job = jobs_.pop();
  if (Connection* connection = prepare(job)) {
    if (operand_ok_) {
      const auto original = abi::load<std::uint64_t>(operand_->bytes());
      const bool add = job.request.opcode == roce::Opcode::fetch_add;
      if (add || original == job.request.compare) {
        const FrameRef value =
            Frame::copy_of(abi::bytes_of(job.request.swap_or_add + (add ? original : 0)));
        path_.scatter(*connection, value, value->bytes(), {}, job.request.psn);
      }
      ++path_.counters.atomics;
      connection->responder.finish_atomic(original);
      path_.wake(*connection);
    } else {
      path_.replies.refuse(
          *connection,
          operation_refusal(abi::WcStatus::loc_prot_err, "the atomic's page cannot be read"),
          job.request.psn);
    }
    release(*connection);
  }
  start();
}

void AtomicUnit::release(Connection& connection) {
  connection.awaits_atomic = false;
  path_.ingress.resume(connection);
}

}  // namespace pvrdma
