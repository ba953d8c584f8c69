#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"

namespace pvrdma::cosim {

/// What the ports alone say of the CQs. A CQ is followed exactly until they leave its state open:
/// when traffic crosses its set-up, or a reply names an entry that has not yet come out. From then
/// until its next set-up, only the order and the tags of its completions are checked.
class CqPorts {
 public:
  /// A notification that the driver is waiting for.
  struct WakeUp {
    std::uint32_t cq = 0;
    Cycle tick = 0;  ///< Since when, on the checker's clock.
  };

  void begin_setup(const SliceSetup& setup);
  void end_setup(const SliceSetup& setup);
  /// `sure` if the doorbell cannot be rejected.
  void arm(std::uint32_t handle, Arm arm, bool sure, Cycle tick);
  void complete(SliceCompletion completion) { completions_.push(completion); }
  void reply(IndexReply reply, Cycle tick);
  /// Returns what was expected, if the beat cannot be right.
  std::optional<std::string> output(const Beat& beat, Cycle tick);

  CqUnit::Cq state(std::uint32_t handle) const;
  bool owes_cqe() const { return !completions_.empty(); }
  bool owes_index() const { return indices_owed_ > 0; }
  bool owes_fault() const { return faults_owed_ > 0; }
  /// A completion waits for a reply.
  bool blocked() const { return blocking_.has_value(); }
  std::optional<WakeUp> owed_wake_up();

 private:
  struct Cq : CqUnit::Cq {
    bool exact = true;
    bool next_exact = true;      ///< Nothing has crossed the set-up that comes next.
    std::uint32_t changing = 0;  ///< Set-ups that are not yet done.
    std::uint64_t indexed = 0;
    std::uint64_t arms = 0;  ///< Less notifications. It outlives a set-up, which an arm may cross.
    std::uint64_t notifications = 0;
    std::uint64_t bad_replies = 0;
    std::uint64_t arm_reads = 0;  ///< Unanswered.
    bool owes_fault = false;
    Cycle owed_since = kNoCycle;
    Fifo<std::uint64_t> read_when_full;  ///< The positions that replies for a full CQ have given.
  };

  Cq& at(std::uint32_t handle);
  /// Whether the CQ's state is known to traffic that passes now.
  bool follows(Cq& cq);
  void lose_track(Cq& cq);
  void note_wake_up(std::uint32_t handle, Cycle tick);
  std::optional<std::string> cqe(const Beat& beat);
  std::optional<std::string> check(const Beat& beat, Cq& cq);

  std::vector<Cq> cqs_;
  Fifo<SliceCompletion> completions_;
  Fifo<WakeUp> wake_ups_;
  std::optional<IndexRead> blocking_;
  std::uint64_t indices_owed_ = 0;
  std::uint64_t faults_owed_ = 0;
};

}  // namespace pvrdma::cosim
