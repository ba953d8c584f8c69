#pragma once

#include "model/cmd/registers.h"
#include "model/core/fifo.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// The socket "registers". It serves one access at a time, and a reset before any that wait.
class RegisterPort {
 public:
  explicit RegisterPort(Registers& registers);

  TargetPort::Socket& socket() { return port_.socket; }
  /// Resets the device and its registers, after the access in progress.
  void reset();
  /// A reset waits for the access in progress.
  bool reset_is_pending() const { return reset_pending_; }

 private:
  struct Access {
    Payload* payload = nullptr;
    Time at = 0;
  };

  Time on_request(Payload& payload, Time at);
  void serve();
  void perform(Access access);
  void go_on();

  Registers& registers_;
  TargetPort port_;
  Fifo<Access> waiting_;
  bool busy_ = false;
  bool reset_pending_ = false;
  Alarm alarm_{[this] { serve(); }};
};

}  // namespace pvrdma
