// What the adapter says of its cable and its slot, decoded with the verbs' and Linux's definitions.

#include <linux/pci_regs.h>

#include <map>

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

struct StatedRate {
  const char* link_rate;
  int lanes;
  double lane_gbps;
};

class PortRate : public testing::TestWithParam<StatedRate> {};

TEST_P(PortRate, IsTheNearestThatTheVerbsCanState) {
  const std::map<int, int> lanes{{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  const std::map<int, double> lane_gbps{{1, 2.5}, {2, 5},   {4, 10},   {16, 14},
                                        {32, 25}, {64, 50}, {128, 100}};
  Rig rig{{"node.1.link.rate", GetParam().link_rate}};
  const abi::PortAttr port = rig.driver(1).query_port();
  EXPECT_EQ(lanes.at(port.active_width), GetParam().lanes);
  EXPECT_EQ(lane_gbps.at(port.active_speed), GetParam().lane_gbps);
}

INSTANTIATE_TEST_SUITE_P(Rates, PortRate,
                         testing::ValuesIn(std::vector<StatedRate>{{"1Mbps", 1, 2.5},
                                                                   {"5Gbps", 1, 5},
                                                                   {"10Gbps", 1, 10},
                                                                   {"25Gbps", 1, 25},
                                                                   {"32Gbps", 12, 2.5},
                                                                   {"40Gbps", 4, 10},
                                                                   {"50Gbps", 2, 25},
                                                                   {"54545Mbps", 4, 14},
                                                                   {"100Gbps", 4, 25},
                                                                   {"200Gbps", 8, 25},
                                                                   {"400Gbps", 8, 50},
                                                                   {"800Gbps", 8, 100},
                                                                   {"10000Gbps", 12, 100}}),
                         [](const auto& test) { return std::string(test.param.link_rate); });

TEST(LinkRegisters, ShowEachNodesGenerationAndWidthAlsoAfterAReset) {
  Rig rig{{"pcie.gen", "1"},
          {"pcie.lanes", "1"},
          {"node.1.pcie.gen", "5"},
          {"node.1.pcie.lanes", "32"}};
  const auto read = [&rig](std::uint32_t node, std::uint32_t offset, unsigned size) {
    const std::uint32_t express = rig.driver(node).pci().find_capability(PCI_CAP_ID_EXP);
    return rig.host(node).machine().port.read_config(express + offset, size);
  };
  EXPECT_EQ(read(0, PCI_EXP_LNKSTA, 2), PCI_EXP_LNKSTA_NLW_X1 | PCI_EXP_LNKSTA_CLS_2_5GB);
  EXPECT_EQ(read(0, PCI_EXP_LNKCAP2, 4), PCI_EXP_LNKCAP2_SLS_2_5GB);

  rig.system.reset(1);
  EXPECT_EQ(read(1, PCI_EXP_LNKSTA, 2), 32 << PCI_EXP_LNKSTA_NLW_SHIFT | PCI_EXP_LNKSTA_CLS_32_0GB);
  EXPECT_EQ(read(1, PCI_EXP_LNKCAP, 4), 32 << PCI_EXP_LNKSTA_NLW_SHIFT | PCI_EXP_LNKCAP_SLS_32_0GB);
  EXPECT_EQ(read(1, PCI_EXP_LNKCAP2, 4),
            PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB | PCI_EXP_LNKCAP2_SLS_8_0GB |
                PCI_EXP_LNKCAP2_SLS_16_0GB | PCI_EXP_LNKCAP2_SLS_32_0GB);
  EXPECT_EQ(read(1, PCI_EXP_LNKCTL2, 2), PCI_EXP_LNKCTL2_TLS_32_0GT);
}

}  // namespace
}  // namespace pvrdma::test
