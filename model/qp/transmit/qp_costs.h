#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/byte_clock.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/send_context.h"
#include "model/roce/opcode.h"

namespace pvrdma {

/// A QP does one thing at a time: it moves a packet's bytes, and then finishes with the message.
/// So with one QP a cost for each message adds to the time on the wire, and with several it hides.
class QpCosts {
 public:
  /// `on_free` gets each QP that was held, once it is free.
  QpCosts(const QpEnvironment& env, std::function<void(SendContext&)> on_free);

  static bool exist(const QpParams& params) {
    return (params.write_time | params.send_time | params.read_time | params.send_rate |
            params.read_rate) != 0;
  }

  /// The QP has launched a packet.
  void charge(SendContext& context, const roce::OpcodeInfo& info, std::uint32_t payload_size) const;
  /// Returns false if the QP is free already.
  bool hold(SendContext& context);

 private:
  struct Held {
    Time until = 0;
    std::uint64_t order = 0;
    SendRef context;
    bool operator<(const Held& other) const {
      return std::tie(until, order) > std::tie(other.until, other.order);
    }
  };

  void release();

  const QpParams& params_;
  ByteClock send_clock_;
  ByteClock read_clock_;
  std::function<void(SendContext&)> on_free_;
  std::priority_queue<Held> held_;
  std::uint64_t holds_ = 0;
  Count waited_;
  Alarm alarm_{[this] { release(); }};
};

}  // namespace pvrdma
