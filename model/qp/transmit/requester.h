#pragma once

#include <cstdint>

#include "model/core/fifo.h"
#include "model/objects/objects.h"
#include "model/qp/common/work_request.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// Why a requester can do nothing now.
enum class SendWait : std::uint8_t {
  none,
  no_work,
  state,
  rnr,
  credit,
  read_limit,
  fence,
  window,
  congestion,
  earlier_work
};

struct RequestPacket {
  roce::Headers headers;
  std::uint32_t offset = 0;  ///< Of its payload in the message.
  std::uint32_t size = 0;
  roce::Psn end_psn;  ///< After those that it uses.
};

/// A send queue's window: it keeps each WQE until it completes, cuts it into packets, and can go
/// back to any PSN that is not acknowledged.
class Requester {
 public:
  void start_at(roce::Psn psn) { unacked_ = next_ = fresh_ = awaited_ = on_wire_ = psn; }

  /// A slot at the end of the queue, to be parsed into.
  SendWqe& append() { return wqes_.recycle_back(); }
  bool empty() const { return wqes_.empty(); }
  SendWqe& started(std::uint32_t index) { return wqes_[index]; }
  const SendWqe& newest() { return wqes_.back(); }
  SendWqe& oldest() { return wqes_.front(); }
  /// The sequence counts of the oldest WQE, of the first that has not started, and of current().
  std::uint32_t oldest_sequence() const { return retired_; }
  std::uint32_t fresh_sequence() const { return retired_ + started_; }
  std::uint32_t current_sequence() const { return retired_ + cursor_; }
  std::uint32_t in_flight() const { return started_; }

  /// If none, current() is to be sent, executed or failed. New work starts only if `may_start`.
  SendWait blocker(const QueuePair& qp, bool may_start) const;
  SendWqe& current() { return wqes_[cursor_]; }
  /// Null if all have been sent.
  const SendWqe* unsent() const { return cursor_ < wqes_.size() ? &wqes_[cursor_] : nullptr; }
  bool current_is_fresh() const { return cursor_ == started_; }
  /// Gives current() its PSNs.
  void start_current(std::uint32_t mtu);
  RequestPacket next_packet(const QueuePair& qp, std::uint32_t ack_every);
  /// A WQE that has started fails once those before it are done. Nothing after it is sent.
  /// Returns false if it has completed already.
  bool abort(std::uint32_t sequence, abi::WcStatus status);

  /// A packet has left the port. Returns whether it had left before.
  bool note_transmitted(roce::Psn end_psn, bool expects_response);
  /// A response that was asked for has not come, so the ACK timer should run.
  bool awaiting_response() const { return awaited_ - unacked_ > 0; }
  bool transmitted_since_rewind() const { return transmitted_since_rewind_; }

  roce::Psn unacked() const { return unacked_; }
  roce::Psn next_psn() const { return next_; }
  bool is_outstanding(roce::Psn psn) const { return psn - unacked_ >= 0 && psn - fresh_ < 0; }
  /// Takes the PSNs before `end` as done, but stops at a READ or atomic that has no answer.
  /// Returns whether it reached `end`.
  bool acknowledge(roce::Psn end);
  /// The WQE whose PSN is the first unacknowledged one. That PSN must be outstanding.
  const SendWqe& first_unacked() const;
  /// The data for the first unacknowledged PSN is in.
  void acknowledge_response() { advance_to(unacked_ + 1); }
  bool oldest_is_acknowledged() const {
    return started_ > 0 && unacked_ - wqes_.front().end_psn() >= 0;
  }
  void retire_oldest();
  /// From an ACK, once what it acknowledges has been retired.
  void grant_credits(std::uint8_t code);

  /// Goes back to the first unacknowledged PSN.
  void rewind();
  /// Changes at each rewind or abort, so that packets already on their way out can be dropped.
  std::uint32_t generation() const { return generation_; }
  void discard_launched() { ++generation_; }
  /// Every WQE has been flushed, so nothing is outstanding any more.
  void abandon() {
    start_at(fresh_);
    discard_launched();
    rnr_waiting_ = false;
  }
  bool rnr_waiting() const { return rnr_waiting_; }
  void set_rnr_waiting(bool waiting) { rnr_waiting_ = waiting; }

 private:
  SendWait start_blocker(const SendWqe& wqe, const QueuePair& qp) const;
  void advance_to(roce::Psn psn);
  void seek_unacked();

  Fifo<SendWqe> wqes_;
  std::uint32_t retired_ = 0;
  std::uint32_t started_ = 0;  ///< WQEs at the front that have their PSNs.
  std::uint32_t cursor_ = 0;   ///< The WQE that holds next_.
  roce::Psn unacked_;
  roce::Psn next_;
  roce::Psn fresh_;    ///< The first that was never launched.
  roce::Psn on_wire_;  ///< The first that never left the port.
  roce::Psn awaited_;  ///< After the last that left the port and asked for a response.
  std::uint32_t generation_ = 0;
  std::uint32_t reads_in_flight_ = 0;
  std::uint32_t receives_started_ = 0;
  std::uint32_t receives_retired_ = 0;
  std::uint32_t receive_limit_ = 0;
  bool credits_unlimited_ = false;
  bool rnr_waiting_ = false;
  bool transmitted_since_rewind_ = true;
};

}  // namespace pvrdma
