#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/common/context_cache.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/held_qps.h"
#include "model/qp/transmit/outbound.h"
#include "model/qp/transmit/pacer.h"
#include "model/qp/transmit/qp_costs.h"
#include "model/qp/transmit/qp_scheduler.h"
#include "model/qp/transmit/send_context.h"
#include "model/roce/congestion.h"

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

/// For each priority, how far start-time fair queueing has come: the virtual time of the last
/// packet at the port. All are zero, and QPs just take turns, until one has a weight.
using VirtualClocks = std::array<std::uint64_t, roce::kPriorities>;

/// One send DMA engine, with a pipeline and a buffer for each priority. Payloads are fetched side
/// by side, and the packets of a priority leave in the order of their launch.
class alignas(kCacheLine) SendEngine {
 public:
  /// What all send engines share.
  struct Services {
    QpEnvironment& env;
    ContextCache& cache;
    PacketSource& requesters;
    PacketSource& responders;
    Pacer& pacer;
    /// An engine's oldest packet of a priority will be ready at a time that it now knows.
    std::function<void(const SendEngine&, unsigned priority)> on_packet;
  };

  SendEngine(const Services& services, VirtualClocks& clocks, std::uint32_t index);

  std::uint32_t index() const { return index_; }

  /// Gives the QP a turn, if it has anything to send.
  void wake(SendContext& context);

  /// For the QP whose turn it is: starts a packet, whose payload is then copied or fetched.
  Outbound& launch(const roce::Route& route, const roce::Headers& headers,
                   std::uint32_t payload_size);
  /// What that QP has waited for.
  Stage waited_for() const { return serving_->waited_for; }
  /// Into the packet that was launched last.
  void fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes);

  /// When the oldest packet can go; kNever if there is none, or its payload is not yet promised.
  Time ready_at(unsigned priority) const;
  /// There must be one.
  const Outbound& oldest(unsigned priority) const { return lanes_[priority]->pipeline.front(); }
  /// The packet has no frame if it is no longer wanted. The priority's last pause ended at
  /// `resumed_at`.
  Outbound take(unsigned priority, Time resumed_at);

 private:
  struct alignas(kCacheLine) Lane {
    Lane(const std::string& policy, std::uint8_t its_priority)
        : priority(its_priority), scheduler(policy) {}
    Fifo<Outbound> pipeline;
    std::uint64_t taken = 0;
    std::uint64_t buffered = 0;
    Stage held_by = Stage::schedule;  ///< What the packets that filled the buffer were waiting for.
    std::uint8_t priority;
    QpScheduler scheduler;
  };

  Lane& lane_of(const SendContext& context);
  bool has_room(const Lane& lane) const;
  /// The highest that has a QP waiting and room for its packet, or null.
  Lane* next_lane() const;
  bool enqueue(SendContext& context, bool had_turn);
  /// Returns false if the QP is held back instead.
  bool add_turn(SendContext& context, bool had_turn);
  void ring_when_free();
  void run();
  void serve(SendContext& context);
  void on_payload(Lane& lane, std::uint64_t position, const DmaResult& result);
  void report_stages(const Outbound& packet, Time resumed_at) const;

  std::uint32_t index_;
  unsigned waiting_ = 0;  ///< A bit for each lane that has a QP waiting.
  VirtualClocks& clocks_;
  SendContext* serving_ = nullptr;
  Lane* serving_lane_ = nullptr;
  std::uint64_t buffered_ = 0;
  Time full_since_ = kNever;  ///< When a QP's turn found no room in the buffer.
  std::unique_ptr<QpCosts> costs_;
  std::array<std::unique_ptr<Lane>, roce::kPriorities> lanes_;
  QpEnvironment& env_;
  Services services_;
  Resource slot_;
  Count full_time_{env_.scope, "qp.wait_ps.tx_buffer"};
  Alarm alarm_{[this] { run(); }};
  Signal qp_signal_;
  Signal buffered_signal_;
  HeldQps held_{[this](SendContext& context) {
    if (add_turn(context, true)) ring_when_free();
  }};
};

/// The adapter's send engines. A QP's number chooses its own.
class SendEngines {
 public:
  SendEngines(const SendEngine::Services& services, const SendContexts& contexts);

  SendEngine& operator[](std::size_t index) const { return *engines_[index]; }
  void assign(SendContext& context) const {
    context.engine = static_cast<std::uint32_t>(context.qp->qpn % engines_.size());
  }
  /// Takes the priority, the weight and the rate limit from the QP's attributes.
  void configure(SendContext& context) const;
  bool have_weights() const { return clocks_->front() != 0; }
  void wake(SendContext& context) const { engines_[context.engine]->wake(context); }
  void wake(std::uint32_t handle) const { wake(contexts_[handle]); }

 private:
  const SendContexts& contexts_;
  Pacer& pacer_;
  std::unique_ptr<VirtualClocks> clocks_ = std::make_unique<VirtualClocks>();
  std::vector<std::unique_ptr<SendEngine>> engines_;
};

}  // namespace pvrdma
