#include "model/core/monitor.h"

#include <stdexcept>
#include <utility>

namespace pvrdma {

void Monitor::subscribe(Observer& observer, unsigned topics) {
  observers_.push_back(&observer);
  if ((topics & kMilestones) != 0) milestone_observers_.push_back(&observer);
  if ((topics & kSignals) != 0) {
    signal_observers_.push_back(&observer);
    ++signal_listeners_;
  }
  if ((topics & kFrames) != 0) frame_observers_.push_back(&observer);
  if ((topics & kFates) != 0) fate_observers_.push_back(&observer);
}

void Monitor::unsubscribe(Observer& observer) {
  signal_listeners_ -= static_cast<unsigned>(std::erase(signal_observers_, &observer));
  for (auto* list : {&observers_, &milestone_observers_, &frame_observers_, &fate_observers_}) {
    std::erase(*list, &observer);
  }
}

std::map<std::string, Component> Monitor::components() const {
  std::map<std::string, Component> all;
  for (const auto& [name, unused] : components_) all[name] = component(name);
  return all;
}

const Accounts* Monitor::accounts(const std::string& component) const {
  const auto found = components_.find(component);
  return found != components_.end() ? &found->second : nullptr;
}

Component Monitor::component(const std::string& name) const {
  const Accounts* all = accounts(name);
  if (all == nullptr) throw std::out_of_range("no component is named '" + name + "'");
  Component totals;
  for (const auto& [counter, account] : all->counters)
    totals.counters.emplace_hint(totals.counters.end(), counter, account.total());
  for (const auto& [resource, account] : all->resources)
    totals.resources.emplace_hint(totals.resources.end(), resource, account.total());
  return totals;
}

Counter Monitor::counter(const std::string& component, std::string_view name) const {
  const Accounts* all = accounts(component);
  if (all == nullptr) return 0;
  const auto account = all->counters.find(name);
  return account == all->counters.end() ? 0 : account->second.total();
}

void Monitor::report(const SignalChange& change) const {
  for (Observer* observer : signal_observers_) observer->on_signal(change);
}

void Monitor::fail(Failure failure) {
  if (failure_) return;
  const Failure& first = failure_.emplace(std::move(failure));
  for (Observer* observer : observers_) observer->on_failure(first);
}

}  // namespace pvrdma
