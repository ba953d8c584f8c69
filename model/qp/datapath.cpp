#include "model/qp/datapath.h"

namespace pvrdma {

Datapath::Datapath(const QpEngine::Environment& environment, QpEngine& module)
    : Environment(environment),
      dma(module.dma),
      async_events(scope, "async_ring", dma, module.interrupt, abi::Vector::async,
                   params.ring_retry),
      notifications(scope, "notification_ring", dma, module.interrupt, abi::Vector::cq,
                    params.ring_retry),
      egress(*this),
      receive_buffer(*this) {
  for (std::uint32_t index = 0; index < params.send_engines; ++index)
    engines.push_back(std::make_unique<SendEngine>(*this, index));
}

void Datapath::scatter(Connection& connection, const FrameRef& frame,
                       std::span<const std::uint8_t> data, OperationId operation,
                       std::optional<roce::Psn> request) {
  const auto failed = [this, ref = connection.ref(), request](const DmaResult&) {
    if (Connection* alive = ref.get()) states.fail_for_lost_write(*alive, request);
  };
  for (const Piece& piece : memory.pieces()) {
    if (!dma.write(piece.location, data.first(piece.size), frame, operation, failed))
      connection.unchecked_writes = dma.writes_begun();
    data = data.subspan(piece.size);
  }
}

}  // namespace pvrdma
