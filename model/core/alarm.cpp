#include "model/core/alarm.h"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "model/core/agenda.h"

namespace pvrdma {

/// The one method process behind all alarms. The kernel sees only the earliest.
class AlarmProcess {
 public:
  /// Made by the first alarm. Never destroyed: the kernel outlives statics and refers to its event.
  static inline AlarmProcess* instance = nullptr;

  static inline Time horizon = 0;
  /// The horizon, or the kernel's next activity if that is sooner.
  static inline Time limit = 0;

  static AlarmProcess& get() {
    if (instance == nullptr) instance = new AlarmProcess;
    return *instance;
  }

  AlarmProcess() {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.set_sensitivity(&event_);
    // Its first run finds the alarms that were set during elaboration.
    sc_core::sc_spawn([this] { ring(); }, sc_core::sc_gen_unique_name("alarms"), &options);
  }

  std::uint32_t add(Alarm& alarm) {
    alarms_.push_back(&alarm);
    return agenda_.add_item();
  }

  void bring_forward(Alarm& alarm, Time at) {
    if (alarm.due_ != kNever) agenda_.erase(alarm.number_, alarm.due_);
    alarm.due_ = std::max(at, now());
    agenda_.insert(alarm.number_, alarm.due_);
    if (!ringing_) tell_kernel();
  }

  void cancel(Alarm& alarm) {
    agenda_.erase(alarm.number_, alarm.due_);
    const Time due = std::exchange(alarm.due_, kNever);
    if (ringing_ || due >= next_due()) return;
    event_.cancel();
    tell_kernel();
  }

  std::uint64_t rings() const { return rings_; }
  Time next_due() { return agenda_.next_due(); }
  const sc_core::sc_event& event() const { return event_; }

 private:
  static constexpr std::size_t kCrowdThatFitsInCache = 32;

  void ring() {
    const Time start = now();
    // Once, since asking after every alarm would add a twentieth to a run.
    limit = horizon > start ? std::min(horizon, next_kernel_activity()) : 0;
    detail::cached_now = detail::alarm_time = start;
    if (tick_is_picosecond_) detail::cached_kernel_time = sc_core::sc_time_stamp().value();
    ringing_ = true;
    for (Time due = next_due(); due <= detail::alarm_time || due < limit; due = next_due()) {
      detail::cached_now = detail::alarm_time = std::max(detail::alarm_time, due);
      Alarm& alarm = *alarms_[agenda_.pop()];
      if (agenda_.crowd() > kCrowdThatFitsInCache) prefetch_ahead();
      alarm.due_ = kNever;
      ++rings_;
      alarm.action_();
    }
    ringing_ = false;
    detail::cached_now = detail::cached_kernel_time = 0;
    if (detail::alarm_time > start) check_nothing_was_overtaken();
    if (detail::alarm_time < end_ || next_due() > kEndOfTime) return tell_kernel();
    SC_REPORT_ERROR("pvrdma/end_of_time",
                    ("the model needs more than " + describe_end_of_time()).c_str());
  }

  static void check_nothing_was_overtaken() {
    if (sc_core::sc_time_to_pending_activity() >= delay_until(now())) return;
    SC_REPORT_ERROR(
        "pvrdma/overtaken",
        "an alarm notified an event or wrote a signal while it ran ahead of the kernel");
  }

  /// Each line reads what the one above it asked for during the last ring.
  void prefetch_ahead() {
    const auto [next, second, third] = agenda_.upcoming();
    __builtin_prefetch(static_cast<const void*>(&alarms_[third]));
    // An alarm is a member of the object that it rings for.
    Footprint::around(alarms_[second], 3 * kCacheLine).prefetch();
    alarms_[next]->footprint_.prefetch();
  }

  void tell_kernel() {
    // An alarm beyond what the kernel can count is an error only if it is still set by then.
    if (next_due() <= kEndOfTime) event_.notify(delay_until(std::min(next_due(), end_)));
  }

  const bool tick_is_picosecond_ = detail::ticks_per_picosecond() == 1;
  const Time end_ = end_of_time();
  Agenda agenda_;
  std::vector<Alarm*> alarms_;
  sc_core::sc_event event_;
  std::uint64_t rings_ = 0;
  bool ringing_ = true;
};

Alarm::Alarm(std::function<void()> action) : action_(std::move(action)) {
  number_ = AlarmProcess::get().add(*this);
}

void Alarm::run_ahead_until(Time horizon) {
  AlarmProcess::horizon = std::min(horizon, end_of_time());
  AlarmProcess::limit = std::min(AlarmProcess::limit, horizon);
}

void Alarm::withdraw() { AlarmProcess::instance->cancel(*this); }

void Alarm::bring_forward(Time at) { AlarmProcess::instance->bring_forward(*this, at); }

std::uint64_t Alarm::rings() {
  return AlarmProcess::instance != nullptr ? AlarmProcess::instance->rings() : 0;
}

Time Alarm::next_due() {
  return AlarmProcess::instance != nullptr ? AlarmProcess::instance->next_due() : kNever;
}

const sc_core::sc_event& Alarm::ring_event() { return AlarmProcess::get().event(); }

}  // namespace pvrdma
