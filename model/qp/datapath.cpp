#include "model/qp/datapath.h"

namespace pvrdma {

Datapath::Datapath(const QpEngine::Environment& environment, QpEngine& module)
    : Environment(environment),
      async_events(scope, "async_ring", dma, interrupts, abi::Vector::async, params.ring_retry),
      notifications(scope, "notification_ring", dma, interrupts, abi::Vector::cq,
                    params.ring_retry),
      egress(*this, module.ethernet_out),
      receive_buffer(*this, module.ethernet_in) {
  for (std::uint32_t index = 0; index < params.send_engines; ++index)
    engines.push_back(std::make_unique<SendEngine>(*this, index));
}

void Datapath::scatter(Connection& connection, const FrameRef& frame,
                       std::span<const std::uint8_t> data, OperationId operation) {
  for (const Piece& piece : memory.pieces()) {
    dma.write(piece.location, data.first(piece.size), frame, operation,
              [this, ref = connection.ref()](const DmaResult&) {
                if (Connection* alive = ref.get()) states.fail(*alive, abi::EventType::qp_fatal);
              });
    data = data.subspan(piece.size);
  }
}

}  // namespace pvrdma
