#include "model/core/reports.h"

#include <utility>

#include "model/core/monitor.h"

namespace pvrdma {

struct Reports::State : Observer {
  void on_diagnostic(const Diagnostic& diagnostic) override {
    if (handler) handler(diagnostic);
  }

  Monitor monitor;
  std::function<void(const Diagnostic&)> handler;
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
