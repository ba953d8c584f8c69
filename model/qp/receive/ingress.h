#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/qp/common/frame_signals.h"
#include "model/qp/receive/receive_buffer.h"
#include "model/qp/receive/receive_work.h"
#include "model/qp/transmit/acknowledgements.h"

namespace pvrdma {

/// Decodes received frames, finds their QPs, and keeps each QP's packets in order while one of
/// them waits for a context, a receive WQE or an atomic.
class Ingress {
 public:
  /// Where the news of congestion goes. Both take a QP's handle.
  struct Congestion {
    std::function<void(std::uint32_t)> on_mark;
    std::function<void(std::uint32_t)> on_cnp;
  };

  Ingress(QpEnvironment& env, const ReceiveContexts& contexts, ContextCache& cache,
          ReceiveBuffer& buffer, ReceiveWork& requests, Acknowledgements& responses,
          Congestion congestion);

  /// Each frame is later released from the receive buffer.
  void on_frame(FrameRef frame);
  /// What the QP's oldest packet waited for may have come.
  void resume(ReceiveContext& context);
  /// The same, when that was a receive WQE.
  void on_supply(ReceiveContext& context);
  /// Drops the QP's packets.
  void discard(ReceiveContext& context);
  void count_violations(abi::PortAttr& port) const;

 private:
  ReceiveContext* find_context(const roce::Packet& packet);
  /// Why the QP cannot take the packet.
  std::optional<std::string> check_qp(const roce::Packet& packet, const QueuePair& qp);
  /// Returns whether the packet is done with.
  bool process(ReceiveContext& context, Inbound& inbound);
  void drain(ReceiveContext& context, Fifo<Inbound>& queue);
  void on_resume(ReceiveRef ref);

  QpEnvironment& env_;
  const ReceiveContexts& contexts_;
  ContextCache& cache_;
  ReceiveBuffer& buffer_;
  ReceiveWork& requests_;
  Acknowledgements& responses_;
  Congestion congestion_;
  Inbound latest_;  ///< A member, since clearing a new one for each frame shows in a profile.
  DelayLine<ReceiveRef> resumes_{[this](ReceiveRef ref) { on_resume(ref); }};
  Count rx_packets_{env_.scope, "roce.rx_packets"};
  Count bad_pkeys_{env_.scope, "roce.bad_pkeys"};
  Count bad_qkeys_{env_.scope, "roce.bad_qkeys"};
  FrameSignals signals_;
};

}  // namespace pvrdma
