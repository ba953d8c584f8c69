#pragma once

// What a module holds in order to report: its scope, and its signals, counts and resources.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "model/core/monitor.h"

namespace pvrdma {

/// The labels of a signal that shows one of `names`, counted from one, or else zero.
template <std::size_t kCount>
constexpr auto idle_or(const std::array<std::string_view, kCount>& names) {
  std::array<std::string_view, kCount + 1> labels{"idle"};
  std::ranges::copy(names, labels.begin() + 1);
  return labels;
}

/// A piece of model state for the waves. When nobody listens, it is not even read.
class Signal {
 public:
  Signal(const Monitor& monitor, std::uint32_t index) : monitor_(&monitor), index_(index) {}

  template <typename Value>
  void set(Value value, Time at) const {
    change(SignalChange::Kind::set, static_cast<std::uint64_t>(value), at);
  }
  void add(std::int64_t step, Time at) const {
    change(SignalChange::Kind::add, static_cast<std::uint64_t>(step), at);
  }
  template <typename Value>
  void open(Value value, Time at) const {
    change(SignalChange::Kind::open, static_cast<std::uint64_t>(value), at);
  }
  void close(Time at) const { change(SignalChange::Kind::close, 0, at); }
  /// Shows a value over an interval, stretched to 1 ns so that an instant can be seen.
  template <typename Value>
  void span(Value value, Time from, Time to) const {
    if (Monitor::tracing()) report_span(static_cast<std::uint64_t>(value), from, to);
  }

 private:
  void change(SignalChange::Kind kind, std::uint64_t value, Time at) const {
    if (Monitor::tracing()) report(kind, value, at);
  }
  [[gnu::cold]] void report(SignalChange::Kind kind, std::uint64_t value, Time at) const;
  [[gnu::cold]] void report_span(std::uint64_t value, Time from, Time to) const;

  const Monitor* monitor_;
  std::uint32_t index_;
};

/// One component's view of the monitor. Cheap to copy.
class Scope {
 public:
  /// `component` is a name such as "node.0"; `node` is what its operations carry.
  Scope(Monitor& monitor, const std::string& component, std::uint32_t node = 0);

  Monitor& monitor() const { return *monitor_; }
  const std::string& name() const { return entry_->first; }
  std::uint32_t node() const { return node_; }

  /// For what is seldom counted; the rest has a Count. Adding zero makes the counter appear.
  void count(std::string_view name, Counter more = 1) const;
  Counter counter(std::string_view name) const { return monitor_->counter(entry_->first, name); }
  /// `labels` must outlive the monitor.
  Signal signal(std::string name, unsigned width,
                std::span<const std::string_view> labels = {}) const;

  void milestone(OperationId operation, Stage stage, Time at, Time wait = 0) const {
    milestone_of(node_, operation, stage, at, wait);
  }
  /// Reports time that was spent at another node, or on the network from it.
  void milestone_of(std::uint32_t node, OperationId operation, Stage stage, Time at,
                    Time wait = 0) const {
    if (operation) monitor_->report(Milestone{operation, stage, at, wait, node});
  }
  /// Counts and reports bad input. The message names the field, its value and its limit.
  [[gnu::cold]] void diagnose(std::string_view name, std::string message, Time at) const;

 private:
  friend class Count;
  friend class Meter;

  Monitor* monitor_;
  std::pair<const std::string, Accounts>* entry_;
  std::uint32_t node_;
};

/// A part of a counter. Those of one name and component add up.
class Count {
 public:
  Count(const Scope& scope, std::string_view name);
  ~Count() { account_.close(value_); }
  Count(const Count&) = delete;
  Count& operator=(const Count&) = delete;

  void operator++() { ++value_; }
  void operator+=(Counter more) { value_ += more; }
  void raise_to(Counter peak) { value_ = std::max(value_, peak); }
  Counter value() const { return value_; }

 private:
  Counter value_ = 0;
  Account<Counter>& account_;
};

/// A part of a resource's usage, likewise.
class Meter : public Usage {
 public:
  Meter(const Scope& scope, std::string_view name, std::uint64_t side_by_side = 1);
  ~Meter() { account_.close(*this); }
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

 private:
  Account<Usage>& account_;
};

/// Something that serves one request at a time, first come first served.
class Resource {
 public:
  Resource(const Scope& scope, std::string_view name, std::uint64_t side_by_side = 1)
      : usage_(scope, name, side_by_side) {}

  /// Takes the resource for `duration`, as soon after `ready` as it is free. Returns the start.
  Time reserve(Time ready, Time duration) {
    const Time start = std::max(ready, free_at_);
    free_at_ = start + duration;
    usage_.busy += duration;
    usage_.waited += start - ready;
    ++usage_.requests;
    return start;
  }
  /// Records queueing that happened before reserve() was called.
  void add_wait(Time wait) { usage_.waited += wait; }
  Time free_at() const { return free_at_; }
  const Usage& usage() const { return usage_; }

 private:
  Time free_at_ = 0;
  Meter usage_;
};

}  // namespace pvrdma
