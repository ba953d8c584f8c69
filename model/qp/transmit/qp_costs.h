#pragma once

#include <cstdint>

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
  explicit QpCosts(const QpEnvironment& env);

  static bool exist(const QpParams& params) {
    return (params.write_time | params.send_time | params.read_time | params.send_rate |
            params.read_rate) != 0;
  }

  /// The QP has launched a packet.
  void charge(SendContext& context, const roce::OpcodeInfo& info, std::uint32_t payload_size) const;
  /// Counts the wait of a QP that is not free yet.
  void add_wait(const SendContext& context) { waited_ += context.busy_until - now(); }

 private:
  const QpParams& params_;
  ByteClock send_clock_;
  ByteClock read_clock_;
  Count waited_;
};

}  // namespace pvrdma
