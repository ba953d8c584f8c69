#pragma once

#include <array>
#include <cstdint>

#include "model/qp/transmit/acknowledgements.h"
#include "model/qp/transmit/fast_registration.h"
#include "model/qp/transmit/retirement.h"
#include "model/qp/transmit/send_engine.h"
#include "model/qp/transmit/wqe_table.h"

namespace pvrdma {

/// Takes send WQEs from their doorbell to the port.
class SendWork final : public PacketSource {
 public:
  SendWork(QpEnvironment& env, const SendContexts& contexts, ContextCache& cache,
           const SendEngines& engines, Retirement& retirement, Acknowledgements& acks,
           WqeTable& wqes, const Pacer& pacer)
      : env_(env),
        contexts_(contexts),
        cache_(cache),
        engines_(engines),
        retirement_(retirement),
        acks_(acks),
        wqes_(wqes),
        pacer_(pacer),
        registration_(env, engines, retirement) {}

  /// The slice says that the send queue has work.
  void on_doorbell(SendContext& context);
  /// The context that a doorbell waited for has arrived.
  static void resume_doorbell(SendContext& context) {
    context.queue.on_send_doorbell({context.doorbell_at, now()});
  }
  void on_new_work(SendContext& context);
  /// While quiesced, no WQE starts.
  void set_quiesced(bool quiesced);
  bool quiesced() const { return quiesced_; }
  SendWait blocker(const SendContext& context) const;

  bool has_work(std::uint32_t handle) const override {
    return blocker(contexts_[handle]) == SendWait::none;
  }
  void on_idle(std::uint32_t handle) override;
  /// Launches a packet, executes a local operation, or fails a bad WQE.
  void launch(std::uint32_t handle, SendEngine& engine) override;
  bool on_leaving(std::uint32_t handle, const Outbound& packet) override;

 private:
  void set_starvation(SendContext& context, Starvation cause);
  bool start(SendContext& context);
  void launch_packet(SendContext& context, SendEngine& engine);

  QpEnvironment& env_;
  const SendContexts& contexts_;
  ContextCache& cache_;
  const SendEngines& engines_;
  Retirement& retirement_;
  Acknowledgements& acks_;
  WqeTable& wqes_;
  const Pacer& pacer_;
  bool quiesced_ = false;
  FastRegistration registration_;
  Count retransmits_{env_.scope, "roce.retransmits"};
  /// By Starvation: how long QPs have waited, summed over them.
  std::array<Count, 4> starved_{{{env_.scope, "qp.wait_ps.read_limit"},
                                 {env_.scope, "qp.wait_ps.credit"},
                                 {env_.scope, "qp.wait_ps.rnr"},
                                 {env_.scope, "qp.wait_ps.prefetch"}}};
};

}  // namespace pvrdma
