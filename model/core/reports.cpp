#include "model/core/reports.h"

#include <stdexcept>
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
  const std::map<std::string, Component> all = state_->monitor.components();
  const auto found = all.find(component);
  if (found == all.end()) throw std::out_of_range("no component is named '" + component + "'");
  return {found->second.counters.begin(), found->second.counters.end()};
}

Monitor& Reports::monitor() { return state_->monitor; }

}  // namespace pvrdma
