#include "model/qp/receive/atomic_unit.h"

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma {

AtomicUnit::AtomicUnit(QpEnvironment& env, PayloadWriter& writer, Replies& replies,
                       std::function<void(ReceiveContext&)> on_done)
    : env_(env),
      writer_(writer),
      replies_(replies),
      on_done_(std::move(on_done)),
      free_locks_(env.params.atomic_locks),
      usage_(env.scope, "qp.atomic_unit", env.params.atomic_locks) {}

void AtomicUnit::submit(ReceiveContext& context, const Inbound& inbound) {
  context.awaits_atomic = true;
  constexpr unsigned kDomainShift = 44;
  const std::uint64_t address = inbound.packet.headers.address ^ std::uint64_t{context.qp->pd}
                                                                     << kDomainShift;
  Line& line = lines_[address];
  line.push({ReceiveRef(context), inbound.packet.headers, inbound.operation, now()});
  if (line.size() == 1) awaiting_lock_.push(address);
  grant_locks();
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

void AtomicUnit::grant_locks() {
  while (free_locks_ > 0 && !awaiting_lock_.empty()) start(awaiting_lock_.pop());
}

void AtomicUnit::start(std::uint64_t address) {
  Job& job = lines_.at(address).front();
  if (prepare(job) == nullptr) return pass_on(address);
  --free_locks_;
  job.started = now();
  ++usage_.requests;
  usage_.waited += now() - job.submitted;
  env_.scope.milestone(job.operation, Stage::schedule, now(), kNever);
  read_operand(address, job);
}

void AtomicUnit::read_operand(std::uint64_t address, Job& job) {
  job.writes_before = writes_;
  job.operand = Frame::allocate(sizeof(std::uint64_t));
  env_.dma.read(env_.memory.pieces().front().location, job.operand->bytes(), job.operand, true,
                [this, address](const DmaResult& result) { on_operand(address, result); });
}

void AtomicUnit::on_operand(std::uint64_t address, const DmaResult& result) {
  Job& job = lines_.at(address).front();
  job.operand_ok = result.ok;
  job.bus_address = result.address;
  const Time done = result.at + env_.params.atomic_time;
  env_.scope.milestone(job.operation, Stage::page_walk, result.walked);
  env_.scope.milestone(job.operation, Stage::payload_read, result.at, result.wait);
  env_.scope.milestone(job.operation, Stage::receive, done);
  finishing_.push(done, address);
}

void AtomicUnit::finish(std::uint64_t address) {
  Job& job = lines_.at(address).front();
  if (ReceiveContext* context = prepare(job)) {
    if (is_stale(job)) return read_operand(address, job);
    apply(*context, job);
    release(*context);
  }
  usage_.busy += now() - job.started;
  ++free_locks_;
  pass_on(address);
  grant_locks();
}

void AtomicUnit::apply(ReceiveContext& context, const Job& job) {
  if (!job.operand_ok) {
    return replies_.refuse(
        context, operation_refusal(abi::WcStatus::loc_prot_err, "the atomic's page cannot be read"),
        job.request.psn);
  }
  const auto original = abi::load<std::uint64_t>(job.operand->bytes());
  const bool add = job.request.opcode == roce::Opcode::fetch_add;
  if (add || original == job.request.compare) {
    const FrameRef value =
        Frame::copy_of(abi::bytes_of(job.request.swap_or_add + (add ? original : 0)));
    writer_.scatter(context.handle(), value, value->bytes(), {}, job.request.psn);
    note_write(job.bus_address);
  }
  ++atomics_;
  context.responder.finish_atomic(original);
  replies_.respond(context);
}

// Locks are on the addresses that requests give, and shared memory has several for one word.
bool AtomicUnit::is_stale(const Job& job) const {
  const auto written = last_writes_.find(job.bus_address);
  return job.operand_ok && written != last_writes_.end() && written->second > job.writes_before;
}

void AtomicUnit::note_write(std::uint64_t bus_address) {
  last_writes_[bus_address] = ++writes_;
  if (last_writes_.size() <= 4 * (lines_.size() + env_.params.atomic_locks)) return;
  std::uint64_t oldest = writes_;
  for (const auto& line : lines_) oldest = std::min(oldest, line.second.front().writes_before);
  std::erase_if(last_writes_, [oldest](const auto& write) { return write.second <= oldest; });
}

void AtomicUnit::pass_on(std::uint64_t address) {
  Line& line = lines_.at(address);
  line.pop();
  if (line.empty()) {
    lines_.erase(address);
    return;
  }
  awaiting_lock_.push(address);
}

void AtomicUnit::release(ReceiveContext& context) {
  context.awaits_atomic = false;
  on_done_(context);
}

}  // namespace pvrdma
