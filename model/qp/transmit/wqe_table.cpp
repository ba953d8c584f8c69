#include "model/qp/transmit/wqe_table.h"

#include "model/objects/wqe_size.h"

namespace pvrdma {

WqeTable::WqeTable(const QpEnvironment& env, ContextCache& cache) : env_(env), cache_(cache) {
  if (env.params.wqe_entries != 0) counts_.emplace(env.scope);
}

void WqeTable::place(SendContext& context, Counts& counts) {
  SendWqe& wqe = context.requester.current();
  const QueuePair& qp = *context.qp;
  const bool completes = qp.signal_all || wqe.has_flag(abi::kSendSignaled);
  if (!qp.reliable() || !(completes || wqe.expects_data())) return;
  if (used_ == env_.params.wqe_entries) {
    wqe.residence = SendWqe::Residence::host;
    ++counts.misses;
    return;
  }
  wqe.residence = SendWqe::Residence::table;
  ++used_;
  ++context.wqes_in_table;
  ++counts.hits;
}

bool WqeTable::refetch_for(SendContext& context, const roce::Packet& response) {
  if (cache_.awaits_wqe(context.handle())) return false;
  Requester& requester = context.requester;
  for (std::uint32_t i = 0; i < requester.in_flight(); ++i) {
    SendWqe& wqe = requester.started(i);
    // A READ is needed from its first response, and any other request at its last ACK.
    const roce::Psn needed_at = wqe.expects_data() ? wqe.first_psn : wqe.end_psn().previous();
    if (response.headers.psn - needed_at < 0) break;
    if (wqe.residence != SendWqe::Residence::host) continue;
    wqe.residence = SendWqe::Residence::passing;
    cache_.refetch_wqe(context.handle(), env_.options.compact_wqe ? kWqeLine : 2 * kWqeLine);
    return false;
  }
  return true;
}

}  // namespace pvrdma
