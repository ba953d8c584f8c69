#include <gmock/gmock.h>

#include <string>

#include "model/core/input_error.h"
#include "sim/workload/test_plan.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

std::string refusal_of(const Config& config) {
  try {
    validate(config);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Plan, TakesPerftestsDefaults) {
  const SystemParams params;
  const auto first = [&](const TestSpec& spec) { return TestPlan(spec, params).points.front(); };
  EXPECT_EQ(first({"ib_write_lat"}).channel.max_size(), 2);
  EXPECT_EQ(first({"write_lat"}).round.count, 1000);
  EXPECT_EQ(first({.name = "write_bw", .qps = 2}).round.count, 2 * 5000);
  EXPECT_EQ(first({"read_bw"}).channel.max_size(), 65536);
  EXPECT_EQ(first({"read_bw"}).channel.depth, 128);
  EXPECT_EQ(first({"send_bw", {8192}}).channel.signal_every, 100);
  EXPECT_EQ(first({"send_bw", {8193}}).channel.signal_every, 1);
  EXPECT_EQ(first({.name = "send_bw", .transport = Transport::ud, .mtu = 1024}).channel.max_size(),
            1024);
  EXPECT_EQ(TestPlan({.name = "send_lat", .all_sizes = true}, params).points.size(), 23);
}

TEST(Plan, SaysWhenOneFlagOverridesAnother) {
  const TestPlan plan({.name = "read_bw", .sizes = {8}, .all_sizes = true}, {});
  EXPECT_EQ(plan.points.size(), 23);
  EXPECT_THAT(plan.warnings, testing::ElementsAre("-a overrides -s"));
}

TEST(Plan, RefusesATestWithItsCause) {
  const std::vector<std::pair<TestSpec, std::string>> cases{
      {{"write_latt"}, "did you mean 'write_lat'"},
      {{.name = "write_bw", .events = true}, "-e"},
      {{.name = "read_lat", .inline_size = 8}, "-I"},
      {{.name = "send_lat", .inline_size = 8, .exact = true}, "option.inline"},
      {{.name = "send_lat", .qps = 2}, "-q"},
      {{.name = "send_lat", .bidirectional = true}, "-b"},
      {{.name = "read_bw", .transport = Transport::ud}, "only SENDs"},
      {{.name = "send_bw", .sizes = {4097}, .transport = Transport::ud, .exact = true}, "the MTU"},
      {{"atomic_lat", {16}}, "8 bytes"},
      {{"write_bw", {0}}, "the size"},
      {{.name = "write_bw", .iterations = 0}, "iterations"},
      {{.name = "write_bw", .duration = 0}, "duration"},
      {{.name = "write_bw", .mtu = 1500, .exact = true}, "1024"},
      {{.name = "write_bw", .qps = 0}, "QPs"},
      {{.name = "write_bw", .qps = 5000}, "device.max_qp"},
      {{.name = "write_bw", .qps = 3000, .bidirectional = true}, "device.max_qp"},
      {{.name = "write_bw", .sizes = {1 << 28}, .qps = 1100}, "256 GiB"},
      {{.name = "write_bw", .tx_depth = 0}, "send depth"},
      {{.name = "write_bw", .post_list = 0}, "post list"},
      {{.name = "write_bw", .post_list = 200}, "post list"},
      {{.name = "write_bw", .cq_mod = 0}, "per completion"},
      {{.name = "read_bw", .outstanding = 17, .exact = true}, "device.max_rd_atomic"},
      {{.name = "dma_bw", .events = true}, "flags of QPs"}};
  for (const auto& [spec, cause] : cases)
    EXPECT_THAT(refusal_of({spec}), testing::HasSubstr(cause));
}

TEST(Plan, RefusesAFlowByName) {
  const std::vector<std::pair<Flow, std::string>> cases{
      {{.dst = 2}, "dst is 2"},
      {{.sizes = {{9, 8}}}, "backwards"},
      {{.sizes = {{8, 8, 0}}}, "weight"},
      {{.count = 0}, "requests"},
      {{.rate = 0}, "rate"},
      {{.shape = {.working_set = 1ULL << 39}}, "working set"}};
  for (auto [flow, cause] : cases) {
    flow.name = "odd";
    EXPECT_THAT(refusal_of({Scenario{.flows = {flow}}}),
                testing::AllOf(testing::HasSubstr("flow 'odd'"), testing::HasSubstr(cause)));
  }
}

TEST(Settings, OneForANodeBeatsOneForAllAndIsEchoed) {
  const SystemParams params = SystemParams::from({{"node.1.pcie.gen", "2"}, {"pcie.gen", "5"}}, 2);
  EXPECT_EQ(params.node(0).host.pcie.gen, 5);
  EXPECT_EQ(params.node(1).host.pcie.gen, 2);
  EXPECT_THAT(*(params.echo().end() - 2), testing::Pair("node.1.pcie.gen", "2"));
  for (const char* key : {"node.2.pcie.gen", "node.x.pcie.gen", "node.1", "node.1.switch.hops"}) {
    EXPECT_THROW(SystemParams::from({{key, "1"}}, 2), InputError) << key;
  }
}

}  // namespace
}  // namespace pvrdma::sim
