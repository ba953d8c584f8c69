#include "model/core/alarm.h"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <algorithm>
#include <stdexcept>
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

  AlarmProcess() {
    if (sc_core::sc_time(1, sc_core::SC_NS).value() != kNanosecond) {
      throw std::logic_error("pvrdma needs SystemC's default time resolution of 1 ps");
    }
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

 private:
  static constexpr std::size_t kCrowdThatFitsInCache = 200;

  void ring() {
    detail::alarm_time = now();
    ringing_ = true;
    for (Time due = next_due(); due <= detail::alarm_time || due < horizon; due = next_due()) {
      detail::alarm_time = std::max(detail::alarm_time, due);
      Alarm& alarm = *alarms_[agenda_.pop()];
      if (agenda_.crowd() > kCrowdThatFitsInCache) prefetch_ahead();
      alarm.due_ = kNever;
      ++rings_;
      alarm.action_();
    }
    ringing_ = false;
    tell_kernel();
  }

  void prefetch_ahead() {
    const auto [next, after_next] = agenda_.upcoming();
    Extent::of(*alarms_[after_next]).prefetch();
    for (const Extent& extent : alarms_[next]->footprint_) extent.prefetch();
  }

  void tell_kernel() {
    if (next_due() <= kEndOfTime) event_.notify(delay_until(next_due()));
  }

  Agenda agenda_;
  std::vector<Alarm*> alarms_;
  sc_core::sc_event event_;
  std::uint64_t rings_ = 0;
  bool ringing_ = true;
};

Alarm::Alarm(std::function<void()> action) : action_(std::move(action)) {
  if (AlarmProcess::instance == nullptr) AlarmProcess::instance = new AlarmProcess;
  number_ = AlarmProcess::instance->add(*this);
}

void Alarm::run_ahead_until(Time horizon) { AlarmProcess::horizon = std::min(horizon, kEndOfTime); }

void Alarm::withdraw() { AlarmProcess::instance->cancel(*this); }

void Alarm::bring_forward(Time at) { AlarmProcess::instance->bring_forward(*this, at); }

std::uint64_t Alarm::rings() {
  return AlarmProcess::instance != nullptr ? AlarmProcess::instance->rings() : 0;
}

Time Alarm::next_due() {
  return AlarmProcess::instance != nullptr ? AlarmProcess::instance->next_due() : kNever;
}

}  // namespace pvrdma
