#pragma once

#include <cstdint>

#include "model/qp/completion/completion_path.h"
#include "model/qp/receive/receive_context.h"
#include "model/qp/transmit/egress.h"
#include "model/qp/transmit/send_engine.h"

namespace pvrdma {

/// Sends what a responder has to say, in order of PSN: an ACK or NAK waits behind READ responses.
class Replies final : public PacketSource {
 public:
  Replies(QpEnvironment& env, const ReceiveContexts& contexts, const ContextCache& cache,
          const PayloadWriter& writer, CompletionPath& completions, const SendEngines& engines,
          Egress& egress, QpErrors& errors)
      : env_(env),
        contexts_(contexts),
        cache_(cache),
        writer_(writer),
        completions_(completions),
        engines_(engines),
        egress_(egress),
        errors_(errors) {}

  /// Acknowledges the SENDs and WRITEs that the responder has executed, as `request` asks.
  void acknowledge(ReceiveContext& context, const FrameRef& request);
  /// Asks for the expected PSN again: after a gap, or with an RNR syndrome.
  void ask_again(ReceiveContext& context, std::uint8_t syndrome);
  /// Sends the NAK, and as it goes moves the QP to ERR.
  void refuse(ReceiveContext& context, Refusal refusal, roce::Psn psn);
  /// Sends a NAK at once, since what is before it is of no use any more.
  void report_lost_access(const ReceiveContext& context, roce::Psn psn);
  /// The responder owes a READ's or an atomic's answer.
  void respond(const ReceiveContext& context) const { engines_.wake(context.handle()); }
  static void cancel(ReceiveContext& context);

  bool has_work(std::uint32_t handle) const override { return contexts_[handle].has_reply(); }
  void launch(std::uint32_t handle, SendEngine& engine) override;
  bool on_leaving(std::uint32_t handle, const Outbound& packet) override;

 private:
  std::uint8_t ack_syndrome(const ReceiveContext& context) const;
  void send(ReceiveContext& context, const Reply& reply);
  void launch_response(ReceiveContext& context, SendEngine& engine);
  void apply_refusal(ReceiveContext& context);

  QpEnvironment& env_;
  const ReceiveContexts& contexts_;
  const ContextCache& cache_;
  const PayloadWriter& writer_;
  CompletionPath& completions_;
  const SendEngines& engines_;
  Egress& egress_;
  QpErrors& errors_;
  Count acks_{env_.scope, "roce.acks"};
  Count sequence_naks_{env_.scope, "roce.sequence_naks"};
  Count rnr_naks_{env_.scope, "roce.rnr_naks"};
};

}  // namespace pvrdma
