#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/system/system_params.h"

namespace pvrdma::sim {

/// Where a value came from.
enum class Basis : std::uint8_t { start, assumed, fitted, undetermined, banner, pinned };

/// The parameters of an adapter under calibration, each with its basis.
class Design {
 public:
  struct Value {
    std::string text;
    Basis basis = Basis::start;
    std::string reason;
  };

  /// Does nothing to a value that is pinned, unless this pins it again.
  void set(const std::string& key, const std::string& text, Basis basis, std::string reason = "") {
    if (basis == Basis::pinned || basis_of(key) != Basis::pinned) {
      values_[key] = {text, basis, std::move(reason)};
    }
  }

  /// Gives a key the value and basis that it has in `other`, or none.
  void restore(const std::string& key, const Design& other) {
    values_.erase(key);
    if (other.values_.contains(key)) values_[key] = other.values_.at(key);
  }

  Basis basis_of(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? Basis::start : found->second.basis;
  }
  const std::map<std::string, Value>& values() const { return values_; }

  std::vector<Setting> settings() const {
    std::vector<Setting> settings;
    settings.reserve(values_.size());
    for (const auto& [key, value] : values_) settings.push_back({key, value.text});
    return settings;
  }
  SystemParams params() const { return SystemParams::from(settings(), 2); }
  bool has_values_of(const Design& other) const { return params().echo() == other.params().echo(); }
  /// The value in force, whether it was set or not.
  std::string text_of(const std::string& key) const {
    SystemParams all = params();
    ParameterTable table;
    all.declare(table);
    return table.at(key).get();
  }

 private:
  std::map<std::string, Value> values_;
};

}  // namespace pvrdma::sim
