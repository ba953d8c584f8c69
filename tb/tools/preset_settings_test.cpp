#include "sim/tools/preset_settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/adapter.h"
#include "sim/fabric/ethernet_cable.h"
#include "tb/cli/scratch.h"

namespace pvrdma {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::map<std::string, std::string> last_values(const std::vector<Setting>& settings) {
  std::map<std::string, std::string> values;
  for (const Setting& setting : settings) values[setting.key] = setting.value;
  return values;
}

TEST(EmbeddedPreset, GivesEachModuleTheKeysThatItTakes) {
  const PresetSettings preset("connectx5", {{"link.delay", "1us"}});
  EXPECT_EQ(last_values(preset.cluster()).at("pcie.gen"), "3");
  EXPECT_EQ(last_values(preset.adapter()).at("option.wqe_push"), "on");
  EXPECT_EQ(last_values(preset.cable()).at("link.rate"), "100Gbps");
  EXPECT_EQ(last_values(preset.cable()).at("link.delay"), "1us");
  Reports reports;
  EXPECT_NO_THROW(Adapter("adapter", reports, {preset.adapter()}));
  EXPECT_NO_THROW(EthernetCable("cable", reports, {preset.cable()}));
}

TEST(EmbeddedPreset, AFileMayHaveABaseAndANodesOwnValueWins) {
  const sim::Scratch scratch;
  const PresetSettings preset(sim::save("mine.toml", R"(schema = 1
                                                        base = "connectx5"
                                                        [params]
                                                        node.1.option.wqe_push = "off")"),
                              {{"option.wqe_push", "on"}});
  EXPECT_EQ(last_values(preset.adapter(0)).at("option.wqe_push"), "on");
  EXPECT_EQ(last_values(preset.adapter(1)).at("option.wqe_push"), "off");
  EXPECT_EQ(last_values(preset.adapter(1)).at("device.mtu"), "1KiB");
}

TEST(EmbeddedPreset, WhatDoesNotExistIsNamed) {
  const auto refused = [](const char* cause) {
    return ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  EXPECT_THAT([] { PresetSettings("connectx"); }, refused("'connectx'"));
  EXPECT_THAT([] { PresetSettings("absent.toml"); }, refused("absent.toml"));
  EXPECT_THAT([] { PresetSettings("pvrdma", {{"link.rat", "1Gbps"}}); }, refused("'link.rat'"));
  EXPECT_THAT([] { PresetSettings("pvrdma", {}, "/nowhere"); }, refused("/nowhere/presets"));
}

}  // namespace
}  // namespace pvrdma
