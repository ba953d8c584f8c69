#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/streams.h"

namespace pvrdma {

/// What the doorbell unit passes to the CQ unit.
struct CqControl {
  enum class Action : std::uint8_t { acknowledge, create, remove, arm, arm_solicited };
  Action action = Action::acknowledge;
  std::uint32_t cq = 0;
  std::uint32_t size_log2 = 0;
  bool no_index_write = false;
};

struct Moderation {
  std::uint32_t count = 0;      ///< Zero for no limit.
  std::uint32_t cycles = 0;     ///< Zero for no moderation.
  std::uint32_t timers = 4096;  ///< With all of them running, a notification is not delayed.
};

/// A stronger arm replaces a weaker one, and never the reverse.
enum class Arm : std::uint8_t { none, solicited, any };
inline constexpr auto kArmNames = std::to_array<std::string_view>({"none", "solicited", "any"});

/// Why the consumer index is read. A read's token is its CQ's generation times four, plus this.
enum class ReadPurpose : std::uint8_t { refresh, arm, full };
inline constexpr std::uint32_t kReadPurposes = 4;
inline constexpr std::uint32_t kCqGenerations = 64;

/// The rules of the CQ unit, without time. Each step appends its outputs to `out`.
class CqUnit {
 public:
  /// Positions count entries since the set-up, and never wrap.
  struct Cq {
    std::uint64_t written = 0;
    std::uint64_t read = 0;       ///< As far as the unit knows.
    std::uint64_t notified = 0;   ///< `written` at the last notification.
    std::uint64_t solicited = 0;  ///< `written` after the last solicited entry.
    Cycle deadline = 0;           ///< Of the notification that is being delayed.
    std::uint32_t delayed = 0;    ///< How many events that notification stands for.
    std::uint32_t size = 0;       ///< Zero if there is no such CQ.
    std::uint8_t generation = 0;
    Arm arm = Arm::none;
    bool no_index_write = false;
    bool refreshing = false;
    bool overflowed = false;

    std::uint32_t index_at(std::uint64_t position) const {
      return static_cast<std::uint32_t>(position & (2 * std::uint64_t{size} - 1));
    }
    bool looks_full() const { return written - read == size; }
    bool owes_notification() const;
  };

  CqUnit(const Moderation& moderation, std::vector<Beat>& out)
      : moderation_(moderation), out_(out) {}

  void control(const CqControl& control);
  /// Not while blocked().
  void complete(SliceCompletion completion, Cycle cycle);
  void reply(IndexReply reply, Cycle cycle);
  /// Ends the oldest timer.
  void expire();
  /// The timers that steps from `cycle` on have started began `delay` cycles later than was said.
  void delay_timers(Cycle cycle, Cycle delay);
  void reset();

  /// A completion waits to learn whether its CQ is really full, and holds up those behind it.
  bool blocked() const { return blocked_.has_value(); }
  Cycle next_deadline() const { return timers_.empty() ? kNoCycle : timers_.front().deadline; }
  /// The CQ of the oldest timer. One must be running.
  std::uint32_t next_timer_cq() const { return timers_.front().cq; }
  std::size_t timers_running() const { return timers_.size(); }
  Cq state(std::uint32_t handle) const { return handle < cqs_.size() ? cqs_[handle] : Cq{}; }

 private:
  struct Timer {
    std::uint32_t cq = 0;
    Cycle deadline = 0;
  };

  void set_up(const CqControl& control);
  void learn_consumer(std::uint32_t handle, std::uint32_t consumer, ReadPurpose purpose,
                      Cycle cycle);
  void write(SliceCompletion completion, Cycle cycle);
  void drop(SliceCompletion completion);
  void read_index(std::uint32_t handle, ReadPurpose purpose);
  void raise_event(std::uint32_t handle, Cycle cycle);
  void notify(std::uint32_t handle);

  Moderation moderation_;
  std::vector<Cq> cqs_;
  Fifo<Timer> timers_;
  std::optional<SliceCompletion> blocked_;
  std::vector<Beat>& out_;
};

}  // namespace pvrdma
