#pragma once

// Choices that the adapter leaves to a policy. A parameter names one; docs/load.md shows how to
// add your own.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "model/core/time.h"

namespace pvrdma {

/// Chooses which QP of a send engine sends the next packet (`qp.scheduler`). Each engine has its
/// own.
class SchedulerPolicy {
 public:
  struct Ready {
    std::uint32_t qp = 0;  ///< Its handle.
    /// Of the request that it is sending, or will start. Zero if it has only responses to send.
    std::uint32_t message_bytes = 0;
    bool mid_message = false;  ///< Part of that request has been sent.
    bool had_turn = false;     ///< It has just sent a packet.
    Time now = 0;
  };

  virtual ~SchedulerPolicy() = default;
  /// The QP has a packet. It is added again after each turn, for as long as it has one.
  virtual void add(const Ready& ready) = 0;
  /// Removes one of the QPs that were added, and returns it. There is at least one.
  virtual std::uint32_t take(Time now) = 0;
};

/// Chooses what a full cache evicts (`qp.cache_policy`, `dma.tlb_policy`). Each cache has its own.
/// Slots are filled from zero upward, and are then only refilled.
class ReplacementPolicy {
 public:
  virtual ~ReplacementPolicy() = default;
  /// `key` tells apart the QPs or pages that the cache may hold.
  virtual void on_fill(std::uint32_t slot, std::uint64_t key) = 0;
  virtual void on_hit(std::uint32_t slot) = 0;
  /// The slot to refill.
  virtual std::uint32_t victim() = 0;
};

using MakeScheduler = std::function<std::unique_ptr<SchedulerPolicy>()>;
using MakeReplacement = std::function<std::unique_ptr<ReplacementPolicy>(std::uint32_t slots)>;

/// These give a policy its name, of lower-case letters, digits and underscores. They return true,
/// so that they can initialise a constant. A name that is malformed or taken is reported when the
/// plug-in has loaded, or when the next adapter is built.
bool add_scheduler(const std::string& name, MakeScheduler make);
bool add_replacement(const std::string& name, MakeReplacement make);

}  // namespace pvrdma
