#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/common/context_cache.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/outbound.h"
#include "model/qp/transmit/qp_costs.h"
#include "model/qp/transmit/qp_scheduler.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

class SendEngine;

/// The requesters or the responders of all QPs, as a send engine sees them.
class PacketSource {
 public:
  virtual bool has_work(std::uint32_t handle) const = 0;
  /// The QP has nothing to send.
  virtual void on_idle(std::uint32_t /*handle*/) {}
  /// Uses a turn, in which it may launch one packet.
  virtual void launch(std::uint32_t handle, SendEngine& engine) = 0;
  /// A packet is at the port. Returns whether it is still to be sent.
  virtual bool on_leaving(std::uint32_t handle, const Outbound& packet) = 0;

 protected:
  ~PacketSource() = default;
};

/// The pipeline of one send DMA engine. Payloads are fetched side by side, and packets leave in the
/// order of their launch.
class SendEngine {
 public:
  /// What all send engines share.
  struct Services {
    QpEnvironment& env;
    ContextCache& cache;
    PacketSource& requesters;
    PacketSource& responders;
    /// An engine's oldest packet will be ready at a time that it now knows.
    std::function<void(const SendEngine&)> on_packet;
  };

  SendEngine(const Services& services, std::uint32_t index);

  std::uint32_t index() const { return index_; }

  /// Gives the QP a turn, if it has anything to send.
  void wake(SendContext& context);

  /// For the QP whose turn it is: starts a packet, whose payload is then copied or fetched.
  Outbound& launch(const roce::Route& route, const roce::Headers& headers,
                   std::uint32_t payload_size);
  /// Into the packet that was launched last.
  void fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes);

  /// When the oldest packet can go; kNever if there is none, or its payload is not yet promised.
  Time ready_at() const;
  /// The packet has no frame if it is no longer wanted.
  Outbound take();

 private:
  bool has_room() const;
  bool enqueue(SendContext& context, bool had_turn);
  void ring_when_free();
  void run();
  void serve(SendContext& context);
  void on_payload(std::uint64_t position, const DmaResult& result);
  void report_stages(const Outbound& packet) const;

  QpEnvironment& env_;
  Services services_;
  std::uint32_t index_;
  QpScheduler scheduler_;
  SendContext* serving_ = nullptr;
  Fifo<Outbound> pipeline_;
  std::uint64_t taken_ = 0;
  std::uint64_t buffered_ = 0;
  Stage held_by_ = Stage::schedule;  ///< What the packets that filled the buffer were waiting for.
  Resource slot_;
  Alarm alarm_{[this] { run(); }};
  Signal qp_signal_;
  Signal buffered_signal_;
  std::optional<QpCosts> costs_;
  Time full_since_ = kNever;  ///< When a QP's turn found no room in the buffer.
  Count full_time_{env_.scope, "qp.wait_ps.tx_buffer"};
};

/// The adapter's send engines. A QP's number chooses its own.
class SendEngines {
 public:
  SendEngines(const SendEngine::Services& services, const SendContexts& contexts);

  SendEngine& operator[](std::size_t index) const { return *engines_[index]; }
  void assign(SendContext& context) const {
    context.engine = static_cast<std::uint32_t>(context.qp->qpn % engines_.size());
  }
  void wake(SendContext& context) const { engines_[context.engine]->wake(context); }
  void wake(std::uint32_t handle) const { wake(contexts_[handle]); }

 private:
  const SendContexts& contexts_;
  std::vector<std::unique_ptr<SendEngine>> engines_;
};

}  // namespace pvrdma
