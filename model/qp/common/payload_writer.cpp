#include "model/qp/common/payload_writer.h"

#include <utility>

namespace pvrdma {

void PayloadWriter::restart(std::uint32_t handle) {
  if (handle >= qps_.size()) qps_.resize(handle + 1);
  qps_[handle] = {.epoch = qps_[handle].epoch + 1};
}

void PayloadWriter::scatter(std::uint32_t handle, const FrameRef& frame,
                            std::span<const std::uint8_t> data, OperationId operation,
                            std::optional<roce::Psn> request) {
  const auto failed = [this, handle, epoch = qps_[handle].epoch, request](const DmaResult&) {
    if (epoch != qps_[handle].epoch) return;
    const bool needs_nak = request && !std::exchange(qps_[handle].lost_request, true);
    errors_.fail_for_lost_write(handle, needs_nak ? request : std::nullopt);
  };
  for (const Piece& piece : env_.memory.pieces()) {
    if (!env_.dma.write(piece.location, data.first(piece.size), frame, operation, failed))
      qps_[handle].unchecked = env_.dma.writes_begun();
    data = data.subspan(piece.size);
  }
  latest_[qps_[handle].priority] = env_.dma.writes_begun();
}

}  // namespace pvrdma
