#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/calibrate/measured_run.h"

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

  /// False for a heading that only reads like a title.
  bool has_settings() const { return settings_.contains("mtu") || is_of_2010_; }
  bool is_latency() const { return !title_has("bw"); }
  bool has_addresses() const { return !local_.lid.empty(); }
  /// Without samples and origin.
  MeasuredRun run() const;
  /// Why the model cannot run this test; empty if it can.
  std::string obstacle() const;
  /// What it shows that the model lacks, or leaves unsaid, though the run can still be used.
  std::vector<std::string> caveats() const;

 private:
  /// The first that was printed for one end.
  struct Address {
    std::string lid;
    std::string qp;
    std::vector<std::string> gid;
  };

  std::string setting(const std::string& name) const;
  std::optional<std::uint64_t> count(const std::string& name) const;
  bool title_has(std::string_view word) const;
  void read_address(const std::vector<std::string>& words);
  TestSpec test() const;
  bool is_loopback() const;
  std::optional<Framing> framing() const;

  std::vector<std::string> title_;
  std::map<std::string, std::string> settings_;
  std::vector<std::string> unknown_switches_;
  Address local_;
  Address remote_;
  bool remote_is_last_ = false;
  bool is_of_2010_ = false;
};

}  // namespace pvrdma::sim
