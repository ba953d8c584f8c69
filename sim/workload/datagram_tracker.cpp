#include "sim/workload/datagram_tracker.h"

namespace pvrdma::sim {

DatagramTracker::DatagramTracker(Monitor& monitor) : monitor_(monitor) {
  monitor_.subscribe(*this, Monitor::kFates);
}

DatagramTracker::~DatagramTracker() { monitor_.unsubscribe(*this); }

void DatagramTracker::follow(OperationId operation, const Message& message, Sender& sender) {
  Queue& queue = queues_[{operation.node, operation.qp}];
  queue.sender = &sender;
  queue.datagrams.push({message});
}

void DatagramTracker::on_fate(OperationId operation, Fate fate) {
  const auto found = queues_.find({operation.node, operation.qp});
  if (found == queues_.end() || found->second.datagrams.empty()) return;
  auto& [sender, datagrams] = found->second;
  const std::uint32_t index = operation.sequence - datagrams.front().message.sequence;
  if (index >= datagrams.size()) return;

  auto& [message, copies] = datagrams[index];
  if (fate == Fate::duplicated) {
    ++copies;
    return;
  }
  if (fate == Fate::received) {
    sender->on_received(message);
    message.duplicate = true;
  }
  if (--copies == 0) sender->on_gone(message, !message.duplicate);
  while (!datagrams.empty() && datagrams.front().copies == 0) datagrams.drop_front();
}

}  // namespace pvrdma::sim
