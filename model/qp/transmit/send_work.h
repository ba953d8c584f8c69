#pragma once

#include <cstdint>

#include "model/qp/transmit/acknowledgements.h"
#include "model/qp/transmit/fast_registration.h"
#include "model/qp/transmit/retirement.h"
#include "model/qp/transmit/send_engine.h"

namespace pvrdma {

/// Takes send WQEs from their doorbell to the port.
class SendWork final : public PacketSource {
 public:
  SendWork(QpEnvironment& env, const SendContexts& contexts, ContextCache& cache,
           const SendEngines& engines, Retirement& retirement, Acknowledgements& acks)
      : env_(env),
        contexts_(contexts),
        cache_(cache),
        engines_(engines),
        retirement_(retirement),
        acks_(acks),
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
  /// Launches a packet, executes a local operation, or fails a bad WQE.
  void launch(std::uint32_t handle, SendEngine& engine) override;
  bool on_leaving(std::uint32_t handle, const Outbound& packet) override;

 private:
  bool start(SendContext& context);
  void launch_packet(SendContext& context, SendEngine& engine);

  QpEnvironment& env_;
  const SendContexts& contexts_;
  ContextCache& cache_;
  const SendEngines& engines_;
  Retirement& retirement_;
  Acknowledgements& acks_;
  FastRegistration registration_;
  bool quiesced_ = false;
  Count retransmits_{env_.scope, "roce.retransmits"};
};

}  // namespace pvrdma
