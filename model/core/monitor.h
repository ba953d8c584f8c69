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

  Usage& operator+=(const Usage& other) {
    *this = {busy + other.busy, waited + other.waited, requests + other.requests,
             std::max(servers, other.servers)};
    return *this;
  }
  Usage& operator-=(const Usage& earlier) {
    *this = {busy - earlier.busy, waited - earlier.waited, requests - earlier.requests, servers};
    return *this;
  }
};

/// A named total. Its parts live inside the modules that add to them, so that counting touches no
/// cache line of its own.
template <typename Value>
struct Account {
  Value closed{};  ///< Of the parts that are gone.
  std::vector<const Value*> parts;

  void close(const Value& part) {
    closed += part;
    std::erase(parts, &part);
  }
  Value total() const {
    Value sum = closed;
    for (const Value* part : parts) sum += *part;
    return sum;
  }
};

/// The counters and resources of one node or switch port.
struct Component {
  std::map<std::string, Counter, std::less<>> counters;
  std::map<std::string, Usage, std::less<>> resources;
};

/// Where those are kept. An account never moves, so it can be read again without its name.
struct Accounts {
  std::map<std::string, Account<Counter>, std::less<>> counters;
  std::map<std::string, Account<Usage>, std::less<>> resources;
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
  enum Topic : std::uint8_t { kMilestones = 1, kSignals = 2, kFrames = 4, kFates = 8 };

  /// Diagnostics and failures go to every observer, whatever its topics.
  void subscribe(Observer& observer, unsigned topics);
  void unsubscribe(Observer& observer);

  /// As they are now.
  std::map<std::string, Component> components() const;
  /// Null if there is no such component.
  const Accounts* accounts(const std::string& component) const;
  /// Throws std::out_of_range if there is none of that name.
  Component component(const std::string& name) const;
  /// Zero if there is no such counter yet.
  Counter counter(const std::string& component, std::string_view name) const;
  /// Complete once the modules are constructed.
  const std::vector<SignalInfo>& signals() const { return signals_; }

  void report(const Milestone& milestone) const {
    for (Observer* observer : milestone_observers_) observer->on_milestone(milestone);
  }
  void report(OperationId operation, Fate fate) const {
    if (!operation) return;
    for (Observer* observer : fate_observers_) observer->on_fate(operation, fate);
  }
  void report(const SignalChange& change) const;
  void report_frame(std::span<const std::uint8_t> bytes, Time at) const {
    for (Observer* observer : frame_observers_) observer->on_frame(bytes, at);
  }
  /// Whether any monitor of the process has a listener for signals.
  static bool tracing() { return signal_listeners_ != 0; }

  /// Keeps the first failure, and tells the observers of it.
  void fail(Failure failure);
  const std::optional<Failure>& failure() const { return failure_; }

  /// A request completed, or a PSN was newly acknowledged.
  void note_progress(Time at) { last_progress_ = std::max(last_progress_, at); }
  Time last_progress() const { return last_progress_; }

 private:
  friend class Scope;

  static inline unsigned signal_listeners_ = 0;

  std::map<std::string, Accounts> components_;
  std::vector<SignalInfo> signals_;
  std::vector<Observer*> observers_;
  std::vector<Observer*> milestone_observers_;
  std::vector<Observer*> signal_observers_;
  std::vector<Observer*> frame_observers_;
  std::vector<Observer*> fate_observers_;
  std::optional<Failure> failure_;
  Time last_progress_ = 0;
};

}  // namespace pvrdma
