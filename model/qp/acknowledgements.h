#pragma once

#include <cstdint>

#include "model/core/scope.h"
#include "model/qp/connection.h"
#include "model/qp/timer_queue.h"

namespace pvrdma {

/// Acts on what the completer makes of responses, and runs the ACK and RNR timers.
class Acknowledgements {
 public:
  explicit Acknowledgements(Datapath& path);

  /// The ACK timer runs from when a packet that asks for a response has really left.
  void on_transmitted(const Connection& connection);
  void on_response(Connection& connection, const Inbound& inbound);
  void stop_timers(const Connection& connection);

 private:
  void restart_ack_timer(const Connection& connection);
  void on_timeout(Connection& connection);
  void on_rnr_over(Connection& connection);
  void place_data(Connection& connection, const Inbound& inbound);
  void report_retry(const Connection& connection) const;

  Datapath& path_;
  TimerQueue ack_timers_;
  TimerQueue rnr_timers_;
  Signal retry_signal_;
};

}  // namespace pvrdma
