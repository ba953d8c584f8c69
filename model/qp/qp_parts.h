#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "model/qp/doorbell_path.h"
#include "model/qp/qp_states.h"

namespace pvrdma {

/// Builds the QP engine's parts, and gives each the others that it uses. Calls run from receive to
/// transmit to completion; the few that go back pass through an interface or a function given here.
///
/// Alarms of one instant ring in the order of their construction, so results depend on this order.
struct QpParts {
  using MakeSlice = std::function<std::unique_ptr<Slice>()>;

  QpParts(QpEnvironment environment, InterruptLine& interrupt, const MakeSlice& make_slice);

  /// Gives the QP's handle its contexts.
  void add(QueuePair& qp);

  QpEnvironment env;
  QpStates states;
  FetchSlots fetch_slots;
  ContextCache cache;
  WqeTable wqes;
  Datapath datapath;
  PayloadWriter writer;
  Pacer pacer;

  DrainBarrier slice_work;  ///< Completions and set-ups that the slice has yet to finish.
  CompletionPath completions;

  SendQueue::Services send_services;
  SendContexts sends;
  Retirement retirement;
  Acknowledgements acks;
  SendWork send_work;

  ReceiveQueue::Services receive_services;
  ReceiveContexts receives;
  SlotTable<ReceiveQueue> shared_queues;
  Replies replies;
  AtomicUnit atomics;
  ReceiveWork receive_work;

  Egress egress;
  ReceiveBuffer receive_buffer;
  Ingress ingress;
  SendEngines engines;

  std::unique_ptr<Slice> slice;
  DoorbellPath doorbells;

 private:
  void on_mark(SendContext& context);
  void on_context(std::uint32_t handle, std::uint8_t uses);
};

}  // namespace pvrdma
