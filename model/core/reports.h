#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "model/core/diagnostic.h"

namespace pvrdma {

class Monitor;

/// What an embedding program learns of its adapters and hosts. It must outlive them.
class Reports {
 public:
  Reports();
  ~Reports();
  Reports(const Reports&) = delete;
  Reports& operator=(const Reports&) = delete;

  /// Replaces any earlier handler. The first one makes each diagnostic a SystemC warning of the
  /// message type "pvrdma/NAME".
  void on_diagnostic(std::function<void(const Diagnostic&)> handler);
  /// The first, such as a mismatch between the RTL and the model. It is also a SystemC warning.
  const std::optional<Failure>& failure() const;
  /// By name, as in the JSON's `components`. Throws std::out_of_range if there is no such
  /// component.
  std::map<std::string, std::uint64_t> counters(const std::string& component) const;

  /// For the project's own modules.
  Monitor& monitor();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pvrdma
