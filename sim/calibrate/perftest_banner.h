#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/calibrate/measurements.h"

namespace pvrdma::sim {

/// In lower case, split at blanks, underscores and the marks of Markdown and JSON.
std::vector<std::string> words_of(std::string_view text);

/// What perftest prints above its table, or writes as "test_info". Its methods throw InputError.
class Banner {
 public:
  /// Nothing unless the line is a title, such as "RDMA_Write BW Test".
  static std::optional<Banner> from_title(std::string_view line);

  /// Takes the settings that the line has, if any. False if one of them was there already.
  bool read(std::string_view line);

  bool has_settings() const { return settings_.contains("mtu"); }
  /// Why the model cannot run this test; empty if it can.
  std::string obstacle() const;
  /// Without samples.
  Curve curve() const;

 private:
  std::string setting(const std::string& name) const;
  std::optional<std::uint64_t> count(const std::string& name) const;
  bool title_has(std::string_view word) const;
  void read_address(const std::vector<std::string>& words);

  std::vector<std::string> title_;
  std::map<std::string, std::string> settings_;
  std::vector<std::string> ports_;  // The LID and GID of each address line.
};

}  // namespace pvrdma::sim
