#include "model/core/reports.h"

#include <systemc>
#include <utility>

#include "model/core/monitor.h"

namespace pvrdma {
namespace {

// Never an error, whose default action ends the simulation: the device survives what it reports.
void warn(const std::string& kind, const std::string& message) {
  SC_REPORT_WARNING(("pvrdma/" + kind).c_str(), message.c_str());
}

void warn_of(const Diagnostic& diagnostic) {
  warn(diagnostic.name, diagnostic.component + ": " + diagnostic.message);
}

}  // namespace

struct Reports::State : Observer {
  void on_diagnostic(const Diagnostic& diagnostic) override {
    if (handler) handler(diagnostic);
  }
  void on_failure(const Failure& failure) override { warn(failure.kind, failure.message); }

  Monitor monitor;
  std::function<void(const Diagnostic&)> handler = warn_of;
};

Reports::Reports() : state_(std::make_unique<State>()) { state_->monitor.subscribe(*state_, 0); }

Reports::~Reports() = default;

void Reports::on_diagnostic(std::function<void(const Diagnostic&)> handler) {
  state_->handler = std::move(handler);
}

const std::optional<Failure>& Reports::failure() const { return state_->monitor.failure(); }

std::map<std::string, std::uint64_t> Reports::counters(const std::string& component) const {
  const auto counters = state_->monitor.component(component).counters;
  return {counters.begin(), counters.end()};
}

Monitor& Reports::monitor() { return state_->monitor; }

}  // namespace pvrdma
