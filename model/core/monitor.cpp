#include "model/core/monitor.h"

#include <utility>

namespace pvrdma {

void Monitor::subscribe(Observer& observer, unsigned topics) {
  observers_.push_back(&observer);
  if ((topics & kMilestones) != 0) milestone_observers_.push_back(&observer);
  if ((topics & kSignals) != 0) signal_observers_.push_back(&observer);
  if ((topics & kFrames) != 0) frame_observers_.push_back(&observer);
}

void Monitor::unsubscribe(Observer& observer) {
  for (auto* list : {&observers_, &milestone_observers_, &signal_observers_, &frame_observers_}) {
    std::erase(*list, &observer);
  }
}

void Monitor::report(const SignalChange& change) const {
  for (Observer* observer : signal_observers_) observer->on_signal(change);
}

void Monitor::fail(Failure failure) {
  if (failure_) return;
  const Failure& first = failure_.emplace(std::move(failure));
  for (Observer* observer : observers_) observer->on_failure(first);
}

Scope::Scope(Monitor& monitor, const std::string& component, std::uint32_t node)
    : monitor_(&monitor), entry_(&*monitor.components_.try_emplace(component).first), node_(node) {}

Counter& Scope::counter(std::string_view name) const {
  return entry_->second.counters[std::string(name)];
}

Usage& Scope::usage(std::string_view name) const {
  return entry_->second.resources[std::string(name)];
}

Signal Scope::signal(std::string name, unsigned width,
                     std::span<const std::string_view> labels) const {
  monitor_->signals_.push_back({entry_->first, std::move(name), width, labels});
  return {*monitor_, static_cast<std::uint32_t>(monitor_->signals_.size() - 1)};
}

void Scope::diagnose(std::string_view name, std::string message, Time at) const {
  ++counter("diagnostic." + std::string(name));
  const Diagnostic diagnostic{entry_->first, std::string(name), std::move(message), at};
  for (Observer* observer : monitor_->observers_) observer->on_diagnostic(diagnostic);
}

}  // namespace pvrdma
