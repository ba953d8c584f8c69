#pragma once

// Data whose right fit is known, since the model made them.

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "tb/calibrate/compared.h"
#include "tb/calibrate/pasted.h"

namespace pvrdma::sim {

struct KnownMachine {
  std::string flags;
  PastedBanner banner;
  int inline_size = 0;
  std::vector<int> sizes;  ///< Empty for all 23.
  double percent = 1;      ///< How close the fit has to come.
};

/// The model's results for one test, as perftest would print them.
inline std::string simulated_paste(const KnownMachine& machine, const std::string& test,
                                   const std::string& title) {
  const bool latency = test.ends_with("lat");
  PastedBanner banner = machine.banner;
  banner.title = title;
  banner.more = latency ? fmt::format(" Max inline data : {}[B]\n", machine.inline_size)
                        : " TX depth : 128\n CQ Moderation : 100\n Max inline data : 0[B]\n";
  std::string text = banner.text() + (latency ? kOldLatencyHeader : kBandwidthHeader);
  std::vector<CsvRecord> rows;
  const auto run = [&](const std::string& size) {
    const auto more = records_from(fmt::format("run {} {} -m {} {} {}", test, size, banner.mtu,
                                               latency ? "-n 2" : "-Q 100", machine.flags));
    rows.insert(rows.end(), more.begin(), more.end());
  };
  if (machine.sizes.empty()) run("-a");
  for (const int size : machine.sizes) run(fmt::format("-s {} {}", size, latency ? "" : "-n 1000"));
  for (const CsvRecord& row : rows) {
    text += fmt::format(" {} {} 0.00 ", row.at("bytes"), row.at("iterations"));
    text += latency
                ? fmt::format("0.00 {:.2f}\n", std::stod(row.at("p50_ns")) / 1000)
                : fmt::format("{:.2f} {}\n", std::stod(row.at("bandwidth_gbps")) * 1e9 / (8 << 20),
                              row.at("rate_mpps"));
  }
  return text + kRule;
}

/// Calibrates to six tests of the machine, with none of its parameters pinned.
inline void expect_recovery(const KnownMachine& machine) {
  const Scratch scratch;
  std::string text;
  for (const auto& [verb, name] : {std::pair<std::string, std::string>{"write", "RDMA_Write"},
                                   {"read", "RDMA_Read"},
                                   {"send", "Send"}}) {
    text += simulated_paste(machine, verb + "_lat", name + " Latency Test");
    text += simulated_paste(machine, verb + "_bw", name + " BW Test");
  }
  const auto points = records_from("calibrate " + save("six.txt", text) + " --out p.toml");
  EXPECT_EQ(points.size(), 6 * (machine.sizes.empty() ? 23 : machine.sizes.size()));
  for (const CsvRecord& point : points) {
    EXPECT_NEAR(std::stod(point.at("error_percent")), 0, machine.percent)
        << point.at("test") << " of " << point.at("bytes");
  }
}

}  // namespace pvrdma::sim
