#pragma once

#include <cstdint>

#include "model/objects/objects.h"
#include "model/qp/transmit/requester.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// What a response or a timeout calls for, once the WQEs that it acknowledges are retired.
struct Verdict {
  enum class Action : std::uint8_t {
    ignore,
    acknowledged,
    place_data,  ///< For the oldest WQE; then call Requester::acknowledge_response.
    resend,      ///< The requester has gone back.
    wait_rnr,    ///< The same, and it waits for the time that the syndrome gives.
    fail,        ///< The oldest WQE fails with `status`.
  };
  Action action = Action::ignore;
  abi::WcStatus status = abi::WcStatus::success;
  bool progress = false;
};

/// Judges the responses to a reliable requester, and counts its retries.
class Completer {
 public:
  Verdict on_response(const roce::Packet& packet, const QueuePair& qp, Requester& requester);
  Verdict on_timeout(const QueuePair& qp, Requester& requester);

  std::uint32_t retries_used() const { return retries_; }
  std::uint32_t rnr_retries_used() const { return rnr_retries_; }

 private:
  Verdict judge(const roce::Packet& packet, const QueuePair& qp, Requester& requester);
  Verdict on_rnr(const QueuePair& qp, Requester& requester);
  void note_progress();

  std::uint32_t retries_ = 0;
  std::uint32_t rnr_retries_ = 0;
};

}  // namespace pvrdma
