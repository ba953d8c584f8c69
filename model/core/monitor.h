#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/observer.h"

namespace pvrdma {

using Counter = std::uint64_t;

/// What a contended resource has done so far.
struct Usage {
  Time busy = 0;  ///< Summed over its servers.
  Time waited = 0;
  std::uint64_t requests = 0;
  std::uint64_t servers = 1;
};

/// The counters and resources of one node or switch port.
struct Component {
  std::map<std::string, Counter, std::less<>> counters;
  std::map<std::string, Usage, std::less<>> resources;
};

struct SignalInfo {
  std::string component;
  std::string name;  ///< Dotted; all but the last part are scopes.
  unsigned width = 1;
  std::span<const std::string_view> labels;  ///< The names of its values from zero, if it has any.
};

/// Where every module of a simulation reports, and where observers subscribe.
class Monitor {
 public:
  enum Topic : std::uint8_t { kMilestones = 1, kSignals = 2, kFrames = 4 };

  /// Diagnostics and failures go to every observer, whatever its topics.
  void subscribe(Observer& observer, unsigned topics);
  void unsubscribe(Observer& observer);

  const std::map<std::string, Component>& components() const { return components_; }
  /// Complete once the modules are constructed.
  const std::vector<SignalInfo>& signals() const { return signals_; }

  void report(const Milestone& milestone) const {
    for (Observer* observer : milestone_observers_) observer->on_milestone(milestone);
  }
  void report(const SignalChange& change) const;
  void report_frame(std::span<const std::uint8_t> bytes, Time at) const {
    for (Observer* observer : frame_observers_) observer->on_frame(bytes, at);
  }
  bool tracing() const { return !signal_observers_.empty(); }

  /// Keeps the first failure, and tells the observers of it.
  void fail(Failure failure);
  const std::optional<Failure>& failure() const { return failure_; }

  /// A request completed, or a PSN was newly acknowledged.
  void note_progress(Time at) { last_progress_ = std::max(last_progress_, at); }
  Time last_progress() const { return last_progress_; }

 private:
  friend class Scope;

  std::map<std::string, Component> components_;
  std::vector<SignalInfo> signals_;
  std::vector<Observer*> observers_;
  std::vector<Observer*> milestone_observers_;
  std::vector<Observer*> signal_observers_;
  std::vector<Observer*> frame_observers_;
  std::optional<Failure> failure_;
  Time last_progress_ = 0;
};

/// A piece of model state for the waves. It costs one branch when nobody listens.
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
    open(value, from);
    close(std::max(to, from + kNanosecond));
  }

 private:
  void change(SignalChange::Kind kind, std::uint64_t value, Time at) const {
    if (monitor_->tracing()) [[unlikely]] {
      monitor_->report(SignalChange{index_, kind, value, at});
    }
  }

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

  /// The same name gives the same counter, which lives as long as the monitor.
  Counter& counter(std::string_view name) const;
  Usage& usage(std::string_view name) const;
  /// `labels` must outlive the monitor.
  Signal signal(std::string name, unsigned width,
                std::span<const std::string_view> labels = {}) const;

  void milestone(OperationId operation, Stage stage, Time at, Time wait = 0) const {
    if (operation) monitor_->report(Milestone{operation, stage, at, wait});
  }
  /// Counts and reports bad input. The message names the field, its value and its limit.
  void diagnose(std::string_view name, std::string message, Time at) const;

 private:
  Monitor* monitor_;
  std::pair<const std::string, Component>* entry_;
  std::uint32_t node_;
};

/// Something that serves one request at a time, first come first served.
class Resource {
 public:
  Resource(const Scope& scope, std::string_view name) : usage_(&scope.usage(name)) {}

  /// Takes the resource for `duration`, as soon after `ready` as it is free. Returns the start.
  Time reserve(Time ready, Time duration) {
    const Time start = std::max(ready, free_at_);
    free_at_ = start + duration;
    usage_->busy += duration;
    usage_->waited += start - ready;
    ++usage_->requests;
    return start;
  }
  /// Records queueing that happened before reserve() was called.
  void add_wait(Time wait) { usage_->waited += wait; }
  Time free_at() const { return free_at_; }

 private:
  Usage* usage_;
  Time free_at_ = 0;
};

}  // namespace pvrdma
