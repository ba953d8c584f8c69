#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "model/core/time.h"

namespace pvrdma::waves {

/// A VCD file, read line by line without the project's own parser.
struct WaveDump {
  using Changes = std::vector<std::pair<Time, std::uint64_t>>;

  explicit WaveDump(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) read(line);
  }

  /// The times at which a signal takes a value.
  std::vector<Time> times_of(const std::string& name, std::uint64_t value) const {
    std::vector<Time> found;
    for (const auto& [at, taken] : changes.at(name)) {
      if (taken == value) found.push_back(at);
    }
    return found;
  }

  std::map<std::string, Changes> changes;  ///< Of the low 64 bits.
  std::map<std::string, unsigned> widths;
  std::vector<Time> times;

 private:
  void read(const std::string& line) {
    std::istringstream words(line);
    std::string first;
    std::string skipped;
    std::string code;
    std::string name;
    words >> first;
    if (first == "$scope") {
      words >> skipped >> name;
      scopes_.push_back(scopes_.back() + name + '.');
    } else if (first == "$upscope") {
      scopes_.pop_back();
    } else if (unsigned width = 0; first == "$var") {
      words >> skipped >> width >> code >> name;
      names_[code] = scopes_.back() + name;
      widths[names_[code]] = width;
    } else if (first.starts_with('#')) {
      times.push_back(std::stoull(first.substr(1)));
    } else if (!times.empty() && first.starts_with('b')) {
      words >> code;
      add(code, first.substr(first.size() > 65 ? first.size() - 64 : 1));
    } else if (!times.empty() && (first.starts_with('0') || first.starts_with('1'))) {
      add(first.substr(1), first.substr(0, 1));
    }
  }
  void add(const std::string& code, const std::string& bits) {
    changes[names_.at(code)].emplace_back(times.back(), std::stoull(bits, nullptr, 2));
  }

  std::vector<std::string> scopes_{""};
  std::map<std::string, std::string> names_;
};

}  // namespace pvrdma::waves
