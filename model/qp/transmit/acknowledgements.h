#pragma once

#include <cstdint>

#include "model/core/scope.h"
#include "model/qp/common/payload_writer.h"
#include "model/qp/transmit/retirement.h"
#include "model/qp/transmit/send_engine.h"
#include "model/qp/transmit/timer_queue.h"

namespace pvrdma {

/// Acts on what the completer makes of responses, and runs the ACK and RNR timers.
class Acknowledgements {
 public:
  Acknowledgements(QpEnvironment& env, const SendContexts& contexts, const SendEngines& engines,
                   Retirement& retirement, PayloadWriter& writer, WqeTable& wqes,
                   const Pacer& pacer);

  /// The ACK timer runs from when a packet that asks for a response has really left.
  void on_transmitted(const SendContext& context);
  /// Returns false if it must wait for a WQE to be read again.
  bool on_response(std::uint32_t handle, const Inbound& inbound);
  void stop_timers(const SendContext& context);

 private:
  void restart_ack_timer(const SendContext& context);
  void on_timeout(SendContext& context);
  void on_rnr_over(SendContext& context);
  void place_data(SendContext& context, const Inbound& inbound);
  void report_retry(const SendContext& context) const;

  QpEnvironment& env_;
  const SendContexts& contexts_;
  const SendEngines& engines_;
  Retirement& retirement_;
  PayloadWriter& writer_;
  WqeTable& wqes_;
  const Pacer& pacer_;
  TimerQueue ack_timers_;
  TimerQueue rnr_timers_;
  Count timeouts_{env_.scope, "roce.timeouts"};
  Count stale_responses_{env_.scope, "roce.stale_responses"};
  Signal retry_signal_;
};

}  // namespace pvrdma
