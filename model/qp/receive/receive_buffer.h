#pragma once

#include <cstdint>
#include <functional>

#include "model/core/delay_line.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/egress.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// The receive port and its finite buffer. A frame takes room until it has been processed, and its
/// payload until PCIe has taken it. Without room, the sender is held up.
class ReceiveBuffer {
 public:
  /// `on_frame` gets each frame when the decision on it is due, and has it released later.
  ReceiveBuffer(QpEnvironment& env, Egress& egress, Datapath& datapath,
                std::function<void(FrameRef&)> on_frame);

  TargetPort::Socket& socket() { return port_.socket; }
  /// Takes one of the adapter's own frames. If it returns false, it resumes the egress later.
  bool loop_back(const FrameRef& frame);
  void release(const Frame& frame);
  /// While paused, frames stay in the buffer.
  void set_paused(bool paused);

 private:
  Time on_request(Payload& payload, Time arrival);
  bool has_room(std::size_t size) const;
  bool try_admit(Payload& payload, Time arrival);
  void admit(FrameRef frame, Time arrival);
  void retry();
  void on_decision_due(FrameRef& frame);
  void resume();

  QpEnvironment& env_;
  Egress& egress_;
  Datapath& datapath_;
  TargetPort port_{"ethernet_in",
                   [this](Payload& payload, Time at) { return on_request(payload, at); }};
  std::uint64_t held_bytes_ = 0;
  Payload* withheld_ = nullptr;
  Time withheld_arrival_ = 0;
  FrameRef looped_;
  Resource slot_;
  std::function<void(FrameRef&)> on_frame_;
  DelayLine<FrameRef> pipeline_{[this](FrameRef& frame) { on_decision_due(frame); }};
  bool paused_ = false;
  Fifo<FrameRef> paused_frames_;
  Alarm resume_alarm_{[this] { resume(); }};
  Alarm retry_alarm_{[this] { retry(); }};
  Count loopback_packets_{env_.scope, "roce.loopback_packets"};
  Count full_time_{env_.scope, "qp.wait_ps.rx_buffer"};
  Count stalls_;
  Count dropped_;
  Signal held_signal_;
};

}  // namespace pvrdma
