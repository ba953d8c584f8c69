#include "model/core/scope.h"

#include <utility>

namespace pvrdma {

void Signal::report(SignalChange::Kind kind, std::uint64_t value, Time at) const {
  monitor_->report(SignalChange{index_, kind, value, at});
}

void Signal::report_span(std::uint64_t value, Time from, Time to) const {
  open(value, from);
  close(std::max(to, from + kNanosecond));
}

Scope::Scope(Monitor& monitor, const std::string& component, std::uint32_t node)
    : monitor_(&monitor), entry_(&*monitor.components_.try_emplace(component).first), node_(node) {}

void Scope::count(std::string_view name, Counter more) const {
  entry_->second.counters[std::string(name)].closed += more;
}

Signal Scope::signal(std::string name, unsigned width,
                     std::span<const std::string_view> labels) const {
  monitor_->signals_.push_back({entry_->first, std::move(name), width, labels});
  return {*monitor_, static_cast<std::uint32_t>(monitor_->signals_.size() - 1)};
}

void Scope::diagnose(std::string_view name, std::string message, Time at) const {
  count("diagnostic." + std::string(name));
  const Diagnostic diagnostic{entry_->first, std::string(name), std::move(message), at};
  for (Observer* observer : monitor_->observers_) observer->on_diagnostic(diagnostic);
}

Count::Count(const Scope& scope, std::string_view name)
    : account_(scope.entry_->second.counters[std::string(name)]) {
  account_.parts.push_back(&value_);
}

Meter::Meter(const Scope& scope, std::string_view name, std::uint64_t side_by_side)
    : Usage{.servers = side_by_side}, account_(scope.entry_->second.resources[std::string(name)]) {
  account_.parts.push_back(this);
}

}  // namespace pvrdma
