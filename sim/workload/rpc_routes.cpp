#include "sim/workload/rpc_routes.h"

namespace pvrdma::sim {

RpcRoutes::RpcRoutes(Testbed& testbed, const Channel& channel, Tally& tally, Endpoint& client,
                     Endpoint& server, Route::Listener& listener)
    : monitor_(testbed.system().monitor()),
      listener_(listener),
      requests_(testbed, channel, tally, client, server, Branch::delivery, there_),
      replies_(testbed, channel.of_replies(), tally, server, client, Branch::delivery, back_),
      queues_(channel.qps) {}

void RpcRoutes::serve(const Message& request, const Path* path) {
  Cpu& cpu = replies_.cpu(request.qp);
  Call& call = queues_[request.qp].calls.recycle_back();
  ++calls_;
  call.measured = path != nullptr;
  if (call.measured) call.path = *path;
  cpu.spend(requests_.channel().rpc->service_time);
  call.served_at = cpu.time();
  monitor_.note_progress(call.served_at);
  go_on(request.qp);
}

void RpcRoutes::on_reply(const Message& reply, const Path* path) {
  Queue& queue = queues_[reply.qp];
  if (path != nullptr) queue.calls[queue.answered - queue.ended].path.append(*path);
  ++queue.answered;
  go_on(reply.qp);
}

void RpcRoutes::go_on(std::uint32_t qp) {
  Queue& queue = queues_[qp];
  if (queue.failed) return;
  const Channel& channel = requests_.channel();
  for (std::uint32_t next = replies_.posted(qp);
       next - queue.ended < queue.calls.size() &&
       replies_.in_flight(qp) < channel.depth + kSpareForRpcs;
       ++next) {
    const Call& call = queue.calls[next - queue.ended];
    replies_.add(qp, static_cast<std::uint32_t>(channel.rpc->size), call.path.end(), true,
                 call.measured);
    replies_.cpu(qp).milestone(replies_.operation_of(qp, next), Stage::service, call.served_at);
    replies_.ring(qp);
  }
  while (queue.ended != queue.answered && requests_.in_flight(qp) < in_flight(qp) + kSpareForRpcs) {
    const Call& call = queue.calls.front();
    const std::uint32_t sequence = queue.ended++;
    listener_.on_completed(qp, sequence, sequence + 1, call.measured ? &call.path : nullptr);
    queue.calls.drop_front();
    --calls_;
  }
}

void RpcRoutes::fail(std::uint32_t qp) {
  Queue& queue = queues_[qp];
  queue.failed = true;
  calls_ -= queue.calls.size();
  queue.calls.clear();
  while (in_flight(qp) != 0) listener_.on_failed(qp, queue.ended++);
}

bool RpcRoutes::is_quiet() const {
  if (has_failed()) return requests_.in_flight() == 0 && replies_.in_flight() == 0;
  return calls_ == 0 && requests_.is_quiet() && replies_.is_quiet();
}

std::string RpcRoutes::waits_for() const {
  const std::string there = requests_.waits_for();
  return there.empty() ? replies_.waits_for() : there;
}

}  // namespace pvrdma::sim
