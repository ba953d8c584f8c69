#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/core/drain_barrier.h"
#include "model/core/scope.h"
#include "model/dma/directory_reader.h"
#include "model/objects/memory_access.h"
#include "model/qp/acknowledgements.h"
#include "model/qp/atomic_unit.h"
#include "model/qp/completion_path.h"
#include "model/qp/connection.h"
#include "model/qp/context_cache.h"
#include "model/qp/doorbell_path.h"
#include "model/qp/egress.h"
#include "model/qp/event_ring.h"
#include "model/qp/ingress.h"
#include "model/qp/qp_engine.h"
#include "model/qp/qp_states.h"
#include "model/qp/receive_buffer.h"
#include "model/qp/receive_work.h"
#include "model/qp/replies.h"
#include "model/qp/send_engine.h"
#include "model/qp/send_work.h"

namespace pvrdma {

struct TransportCounters {
  Scope scope;
  Count tx_packets{scope, "roce.tx_packets"};
  Count tx_data_packets{scope, "roce.tx_data_packets"};
  Count rx_packets{scope, "roce.rx_packets"};
  Count loopback_packets{scope, "roce.loopback_packets"};
  Count retransmits{scope, "roce.retransmits"};
  Count timeouts{scope, "roce.timeouts"};
  Count acks{scope, "roce.acks"};
  Count acks_coalesced{scope, "roce.acks_coalesced"};
  Count sequence_naks{scope, "roce.sequence_naks"};
  Count rnr_naks{scope, "roce.rnr_naks"};
  Count duplicates{scope, "roce.duplicates"};
  Count out_of_sequence{scope, "roce.out_of_sequence"};
  Count stale_responses{scope, "roce.stale_responses"};
  Count datagrams_dropped{scope, "roce.datagrams_dropped"};
  Count bad_pkeys{scope, "roce.bad_pkeys"};
  Count bad_qkeys{scope, "roce.bad_qkeys"};
  Count atomics{scope, "roce.atomics"};
  Count pushed_wqes{scope, "qp.pushed_wqes"};
};

/// The parts of the QP engine, through which they reach each other and the rest of the adapter.
struct Datapath : QpEngine::Environment {
  Datapath(const QpEngine::Environment& environment, QpEngine& module);

  /// Null if no QP has the handle.
  Connection* connection(std::uint32_t handle) const {
    Connection* found = handle < connections.size() ? connections[handle].get() : nullptr;
    return found != nullptr && found->qp != nullptr ? found : nullptr;
  }
  /// For the simulator's own speed, when there are more QPs than its caches hold.
  void prefetch_connection(std::uint32_t handle) const {
    constexpr std::size_t kManyQps = 256;
    if (connections.size() < kManyQps || handle >= connections.size()) return;
    Extent(connections[handle].get(), sizeof(Connection)).prefetch();
    Extent(objects.qps().find(handle), sizeof(QueuePair)).prefetch();
  }
  OperationId operation(const Connection& of, std::uint32_t sequence) const {
    return {scope.node(), of.qp->handle, sequence, Branch::trunk};
  }
  void wake(Connection& connection) const { engines[connection.engine]->wake(connection); }
  void raise(abi::EventType type, std::uint32_t handle) {
    completions.raise_in_order(std::uint64_t{handle} << 32 | static_cast<std::uint32_t>(type));
  }
  /// Writes `data`, which lies in `frame`, to the pieces that `memory` has just mapped. `request`
  /// is the PSN to NAK if that fails.
  void scatter(Connection& connection, const FrameRef& frame, std::span<const std::uint8_t> data,
               OperationId operation, std::optional<roce::Psn> request = {});

  DmaPort& dma;
  DirectoryReader directories{dma, scope};
  TransportCounters counters{scope};
  MemoryAccess memory{objects};
  std::vector<std::unique_ptr<Connection>> connections;
  std::vector<std::unique_ptr<ReceiveQueue>> shared_queues;
  bool quiesced = false;

  std::unique_ptr<Slice> slice;
  DrainBarrier slice_work;  ///< Completions and set-ups that the slice has yet to finish.
  DoorbellPath doorbells{*this};
  CompletionPath completions{*this};
  EventRing async_events;
  EventRing notifications;

  QpStates states{*this};
  ContextCache contexts{*this};
  SendWork sends{*this};
  Acknowledgements acks{*this};
  ReceiveWork receives{*this};
  Replies replies{*this};
  AtomicUnit atomics{*this};
  std::vector<std::unique_ptr<SendEngine>> engines;
  Egress egress;
  ReceiveBuffer receive_buffer;
  Ingress ingress{*this};
};

}  // namespace pvrdma
