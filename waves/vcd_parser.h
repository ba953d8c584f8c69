#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/core/time.h"

namespace pvrdma::waves {

/// Reads the wires and their changes from VCD text, which may come in pieces of any size.
class VcdParser {
 public:
  /// Given a dotted name and a width, returns the number by which its changes are reported.
  using OnVariable = std::function<std::uint32_t(const std::string&, unsigned)>;
  /// The bits have the most significant first, and may lack leading zeros.
  using OnChange = std::function<void(std::uint32_t, std::string_view, Time)>;

  VcdParser(OnVariable on_variable, OnChange on_change)
      : on_variable_(std::move(on_variable)), on_change_(std::move(on_change)) {}

  void feed(std::string_view text);

 private:
  void end_word();
  void end_command();
  void report(const std::string& code, std::string_view bits) const;

  OnVariable on_variable_;
  OnChange on_change_;
  std::string word_;
  std::string vector_;  ///< A value whose code is the next word.
  std::vector<std::string> command_;
  std::vector<std::string> scopes_;
  std::unordered_map<std::string, std::vector<std::uint32_t>> variables_;
  Time time_ = 0;
  bool defined_ = false;
};

}  // namespace pvrdma::waves
