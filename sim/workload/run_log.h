#pragma once

#include <cstddef>
#include <vector>

#include "model/core/kernel_time.h"
#include "model/core/monitor.h"
#include "sim/measure/result.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

/// The parts of an outcome that do not depend on the kind of workload.
class RunLog : private Observer {
 public:
  explicit RunLog(Monitor& monitor) : monitor_(monitor) { monitor_.subscribe(*this, 0); }
  ~RunLog() override { monitor_.unsubscribe(*this); }
  RunLog(const RunLog&) = delete;
  RunLog& operator=(const RunLog&) = delete;

  void describe(Outcome& outcome, const SystemParams& params) const {
    outcome.failure = monitor_.failure();
    outcome.params = params.echo();
    for (const auto& [name, component] : monitor_.components()) {
      outcome.components[name] = {component.counters.begin(), component.counters.end()};
    }
    outcome.diagnostics = diagnostics_;
    outcome.simulated = now();
  }

 private:
  static constexpr std::size_t kKeptDiagnostics = 20;

  void on_diagnostic(const Diagnostic& diagnostic) override {
    if (diagnostics_.size() < kKeptDiagnostics) diagnostics_.push_back(diagnostic);
  }

  Monitor& monitor_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace pvrdma::sim
