// Linux's driver, rdma-core and Soft-RoCE against the adapter, with the RTL slice in lockstep.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <regex>
#include <set>
#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

Finished in_guests(const std::string& flags, const std::string& command) {
  return sim(fmt::format("guest --slice lockstep --dump --timeout 1000s {} -- {} </dev/null", flags,
                         command));
}

Finished checks(const std::string& flags, const std::string& groups) {
  return in_guests("--guests 2 " + flags, "$SOURCE/tb/guest/checks.sh " + groups);
}

/// The first group of every match.
std::multiset<std::string> all_matches(const std::string& text, const std::string& pattern) {
  std::multiset<std::string> found;
  const std::regex expression(pattern, std::regex::multiline);
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
       ++match) {
    found.insert((*match)[1]);
  }
  return found;
}

std::uint64_t last_number(const std::string& text, const std::string& name) {
  const auto numbers = all_matches(text, "^" + name + " ([0-9]+)$");
  return numbers.empty() ? 0 : std::stoull(*numbers.begin());
}

/// Both guests passed so many checks, and the RTL had a part in it.
void expect_passed(const Finished& finished, std::size_t count, const std::string& node) {
  EXPECT_THAT(finished, Succeeds());
  EXPECT_EQ(all_matches(finished.out, R"(^\[[01]\] ok (.*))").size(), 2 * count);
  EXPECT_GT(last_number(finished.err, node + " slice.rtl_cycles"), 1000U);
  // ibv_srq_pingpong sends on until its count is reached, when its peer may have exited.
  EXPECT_THAT(all_matches(finished.err, R"(^node.. (slice.mismatches|diagnostic\.\w+))"),
              testing::Each(testing::Eq("diagnostic.dropped_packet")));
  EXPECT_THAT(all_matches(finished.err, "^pvrdma-sim: node..: (.*)"),
              testing::Each(testing::EndsWith("names no QP")));
}

TEST(GuestLinux, RdmaCoreToolsPassBetweenTwoAdapters) {
  const Scratch scratch;
  expect_passed(checks("--pcap all.pcap", "devinfo pingpong perftest rping exchange reload nvme"),
                22, "node.0");
  const std::string tshark = "tshark -n -r all.pcap --disable-protocol rpcordma ";
  EXPECT_GT(std::stoi(shell(tshark + "-Y infiniband | wc -l").out), 5000);
  EXPECT_EQ(shell(tshark + "-Y '_ws.malformed && infiniband'").out, "");
}

TEST(GuestLinux, AdapterServesSoftRoce) {
  expect_passed(checks("--soft-roce 1", "pingpong rping exchange"), 10, "node.0");
}

TEST(GuestLinux, SoftRoceServesTheAdapter) {
  expect_passed(checks("--soft-roce 0", "pingpong rping exchange"), 10, "node.1");
}

TEST(GuestLinux, SoftRoceAndTheAdapterRecoverFromLoss) {
  for (const int soft : {0, 1}) {
    const std::string node = fmt::format("node.{}", 1 - soft);
    const Finished finished =
        checks(fmt::format("--soft-roce {} --set link.loss=1%", soft), "rping exchange");
    expect_passed(finished, 3, node);
    EXPECT_GT(last_number(finished.err, "node.0 link.lost"), 0U);
    EXPECT_GT(last_number(finished.err, "node.1 link.lost"), 0U);
    EXPECT_GT(last_number(finished.err, node + " roce.retransmits"), 0U);
  }
}

struct Links {
  std::string flags;
  int path_mtu;
  std::string port;  ///< The MTU, width and speed in ibv_devinfo, then the rate in sysfs.
  std::string bus;   ///< The speed and width in sysfs.
};

class GuestLinks : public testing::TestWithParam<Links> {};

TEST_P(GuestLinks, AreTheModelsAndRpingPasses) {
  const Links& links = GetParam();
  const Scratch scratch;
  const Finished finished = checks(links.flags + " --pcap all.pcap", "links rping");
  expect_passed(finished, 2, "node.0");
  EXPECT_THAT(all_matches(finished.out, R"(^\[0\] links\|(.*))"),
              testing::ElementsAre(fmt::format("{0}|{1}|{1}", links.port, links.bus)));
  // The first packet of a WRITE is the longest: Ethernet, IPv4, UDP, BTH, RETH, payload and ICRC.
  EXPECT_EQ(
      shell("tshark -n -r all.pcap -Y infiniband -T fields -e frame.len | sort -n | tail -1").out,
      fmt::format("{}\n", 14 + 20 + 8 + 12 + 16 + links.path_mtu + 4));
}

INSTANTIATE_TEST_SUITE_P(
    Mtu, GuestLinks,
    testing::Values(
        Links{"--set device.mtu=256 --set link.rate=10Gbps --set pcie.gen=1 --set pcie.lanes=1",
              256, "256|1X|10.0 Gbps|10 Gb/sec (1X QDR)", "2.5 GT/s PCIe|1"},
        Links{"--set node.1.device.mtu=512", 512, "4096|4X|25.0 Gbps|100 Gb/sec (4X EDR)",
              "16.0 GT/s PCIe|16"},
        Links{"--preset connectx5 --set link.rate=25Gbps", 1024,
              "1024|1X|25.0 Gbps|25 Gb/sec (1X EDR)", "8.0 GT/s PCIe|16"},
        Links{"--preset connectx3 --set link.rate=50Gbps --soft-roce 1", 2048,
              "2048|2X|25.0 Gbps|50 Gb/sec (2X EDR)", "8.0 GT/s PCIe|8"},
        Links{"--set link.rate=800Gbps --set pcie.gen=5 --set pcie.lanes=32", 4096,
              "4096|8X|100.0 Gbps|800 Gb/sec (8X NDR)", "32.0 GT/s PCIe|32"}),
    [](const auto& test) { return std::to_string(test.param.path_mtu); });

TEST(GuestLinux, RdmaCoresOwnSuitePasses) {
  const Finished finished = in_guests("", "/usr/bin/python3 $SOURCE/tb/guest/rdma_core_suite.py");
  EXPECT_THAT(finished, Succeeds());
  EXPECT_GE(last_number(finished.out, "passed"), 52U);
  // docs/guests.md gives the cause of each.
  EXPECT_THAT(all_matches(finished.out, "^failed (.*)"),
              testing::IsSubsetOf({"test_query_rc_qp", "test_query_ud_qp",
                                   "test_create_raw_qp_ex_with_illegal_caps_max_recv_wr",
                                   "test_create_raw_qp_ex_with_illegal_caps_max_send_wr"}))
      << finished;
}

}  // namespace
}  // namespace pvrdma::sim
