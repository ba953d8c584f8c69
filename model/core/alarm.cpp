#include "model/core/alarm.h"

#include <sysc/kernel/sc_dynamic_processes.h>
#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace pvrdma {

/// A binary heap of the alarms that are set. The kernel sees only the earliest.
class Agenda {
 public:
  static Agenda& get() {
    // Never destroyed: the kernel, which outlives statics, refers to its event.
    static auto* const agenda = new Agenda;
    return *agenda;
  }

  std::uint64_t next_rank() { return ranks_++; }
  std::uint64_t rings() const { return rings_; }
  Time next_due() const { return heap_.empty() ? kNever : heap_.front().due; }

  void bring_forward(Alarm& alarm, Time at) {
    if (alarm.due_ == kNever) {
      alarm.position_ = heap_.size();
      heap_.emplace_back();
    }
    alarm.due_ = std::max(at, now());
    sift_up(alarm.position_, {alarm.due_, alarm.rank_, &alarm});
    if (!ringing_ && alarm.position_ == 0) tell_kernel();
  }

  void remove(Alarm& alarm) {
    const std::size_t hole = alarm.position_;
    alarm.due_ = kNever;
    const Entry last = heap_.back();
    heap_.pop_back();
    if (hole < heap_.size()) sift_up(sink_hole(hole), last);
    if (!ringing_ && hole == 0) {
      event_.cancel();
      tell_kernel();
    }
  }

 private:
  struct Entry {
    Time due;
    std::uint64_t rank;
    Alarm* alarm;
    bool before(const Entry& other) const {
      return due != other.due ? due < other.due : rank < other.rank;
    }
  };

  Agenda() {
    if (sc_core::sc_time(1, sc_core::SC_NS).value() != kNanosecond) {
      throw std::logic_error("pvrdma needs SystemC's default time resolution of 1 ps");
    }
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.set_sensitivity(&event_);
    // Its first run finds the alarms that were set during elaboration.
    sc_core::sc_spawn([this] { ring(); }, sc_core::sc_gen_unique_name("alarms"), &options);
  }

  void ring() {
    const Time current = now();
    ringing_ = true;
    while (!heap_.empty() && heap_.front().due <= current) {
      Alarm& alarm = *heap_.front().alarm;
      remove(alarm);
      ++rings_;
      alarm.action_();
    }
    ringing_ = false;
    tell_kernel();
  }

  void tell_kernel() {
    if (next_due() <= kEndOfTime) event_.notify(delay_until(next_due()));
  }

  void place(std::size_t position, const Entry& entry) {
    heap_[position] = entry;
    entry.alarm->position_ = position;
  }

  void sift_up(std::size_t hole, const Entry& entry) {
    while (hole > 0 && entry.before(heap_[(hole - 1) / 2])) {
      place(hole, heap_[(hole - 1) / 2]);
      hole = (hole - 1) / 2;
    }
    place(hole, entry);
  }

  std::size_t sink_hole(std::size_t hole) {
    for (std::size_t child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1].before(heap_[child])) ++child;
      place(hole, heap_[child]);
      hole = child;
    }
    return hole;
  }

  std::vector<Entry> heap_;
  sc_core::sc_event event_;
  std::uint64_t ranks_ = 0;
  std::uint64_t rings_ = 0;
  bool ringing_ = true;
};

Alarm::Alarm(std::function<void()> action)
    : action_(std::move(action)), rank_(Agenda::get().next_rank()) {}

Alarm::~Alarm() { cancel(); }

void Alarm::cancel() {
  if (due_ != kNever) Agenda::get().remove(*this);
}

void Alarm::bring_forward(Time at) { Agenda::get().bring_forward(*this, at); }

std::uint64_t Alarm::rings() { return Agenda::get().rings(); }

Time Alarm::next_due() { return Agenda::get().next_due(); }

}  // namespace pvrdma
