#include "sim/study/scenario_file.h"

#include <gmock/gmock.h>

#include "tb/cli/scratch.h"
#include "tb/study/refused.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

const std::string kOneFlow = "schema = 1\n[[flow]]\nname = 'f'\nsrc = 0\ndst = 1\nop = 'write'\n";

TEST(ScenarioFile, ReadsEveryKeyOfAFlow) {
  const Scratch scratch;
  const ScenarioFile file = read_scenario(save("s.toml", R"(schema = 1
nodes = 3
[params]
switch.hops = 1
[params.node.2]
pcie.gen = 3
[[flow]]
name = "rpc"
src = 1
dst = 2
op = "send"
size = [{size = "100B", weight = 3}, {size = "200B..800B"}]
count = 10
duration = "1ms"
warmup = 2
start = "1.5us"
rate = "1.6Gbps"
qps = 4
depth = 8
working_set = "1MiB"
events = true
mtu = 1024
qp_timeout = 9
)"));
  EXPECT_THAT(file.settings,
              ElementsAre(FieldsAre("switch.hops", "1"), FieldsAre("node.2.pcie.gen", "3")));
  ASSERT_EQ(file.scenario.flows.size(), 1U);
  const Flow& flow = file.scenario.flows.front();
  EXPECT_THAT(std::tie(flow.name, flow.src, flow.dst, flow.verb),
              FieldsAre("rpc", 1, 2, Verb::send));
  EXPECT_THAT(flow.sizes, ElementsAre(FieldsAre(100, 100, 3), FieldsAre(200, 800, 1)));
  EXPECT_THAT(std::tie(flow.count, flow.duration, flow.warmup, flow.start),
              FieldsAre(10, kMillisecond, 2, 1'500'000));
  // The mean size is (3 * 100 + 500) / 4 = 200 bytes, so 1.6 Gb/s is a million a second.
  EXPECT_EQ(flow.rate, 1e6);
  EXPECT_THAT(std::tie(flow.qps, flow.depth, flow.shape.working_set, flow.events, flow.mtu,
                       flow.qp_timeout),
              FieldsAre(4, 8, 1 << 20, true, 1024, 9));
}

TEST(ScenarioFile, ReadsAFileAsWindowsSavesIt) {
  const Scratch scratch;
  const ScenarioFile file = read_scenario(
      save("s.toml",
           "\xef\xbb\xbfSchema = 1\r\n\r\n[[Flow]]\r\nSRC = 0\r\nDst = 1\r\nOp = \"READ\"\r\n"
           "Size = \"4 kib\"\r\nstart = \"2 \xb5s\""));
  const Flow& flow = file.scenario.flows.at(0);
  EXPECT_EQ(flow.verb, Verb::read);
  EXPECT_EQ(flow.sizes.at(0).max, 4096U);
  EXPECT_EQ(flow.start, 2 * kMicrosecond);
}

TEST(ScenarioFile, KeepsARateBelowOneHertz) {
  const Scratch scratch;
  EXPECT_EQ(read_scenario(save("s.toml", kOneFlow + "rate = '0.25 Hz'")).scenario.flows[0].rate,
            0.25);
}

TEST(ScenarioFile, ListsOfNodesGiveAFlowForEachPair) {
  const Scratch scratch;
  const ScenarioFile file = read_scenario(
      save("s.toml", kOneFlow), {},
      {{"nodes", "3"}, {"switch.hops", "1"}, {"src", "0..1"}, {"flow.f.dst", "1..2"}});
  EXPECT_THAT(file.scenario.flows,
              ElementsAre(Field(&Flow::name, "f.0.1"), Field(&Flow::name, "f.0.2"),
                          Field(&Flow::name, "f.1.2")));
}

TEST(ScenarioFile, RefusesWithFileLineAndCause) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "s.toml:1: the file must begin with 'schema = 1'"},
      {"schema = 2", "s.toml:1: schema 2 is unknown"},
      {"schema = 1", "needs a [[flow]]"},
      {"schema = 1\nnode = 2", "s.toml:2: unknown file key 'node'; did you mean 'nodes'?"},
      {"schema = 1\n[[flow]]\nsrc = 0\ndst = 1", "s.toml:2: this flow needs 'op'"},
      {kOneFlow + "cuont = 1", "s.toml:7: unknown flow key 'cuont'; did you mean 'count'?"},
      {kOneFlow + "size = 64B", "straight quotes"},
      {kOneFlow + "size = '4KB'", "s.toml:7: size: '4KB' could be decimal or binary"},
      {kOneFlow + "size = [{size = 1, wieght = 2}]", "did you mean 'weight'?"},
      {kOneFlow + "count = [1]", "s.toml:7: count takes a single value"},
      {kOneFlow + "count = 1.5", "s.toml:7: count: '1.5' is not a whole number"},
      {kOneFlow + "start = 07:00:00", "s.toml:7: start: a date"},
      {kOneFlow + "rate = 5", "s.toml:7: rate: '5' needs a unit"},
      {kOneFlow + "Src = 1", "s.toml:7: 'Src' appears twice"},
      {kOneFlow + "transport = 'ud'", "s.toml:2: "},
      {kOneFlow + "[params]\npcie.gne = 3", "s.toml:8: unknown parameter 'pcie.gne'"},
      {kOneFlow + "[params]\npcie.gen = 3\n'pcie.gen' = 4", "s.toml:9: pcie.gen is set twice"},
      {kOneFlow + kOneFlow.substr(11), "s.toml:7: another flow is named 'f'"},
      {"schema = 1\n[[flow]]\nop = 'read'\nsrc = 0\ndst = 2", "s.toml:5: dst: there is no node 2"},
      {"nodes = 1025\n" + kOneFlow, "s.toml:1: nodes: there may be 1 to 1024 nodes"},
      {"schema = 1\nnodes = 99\n[[flow]]\nop = 'read'\nsrc = '0..98'\ndst = '0..98'",
       "4096 flows at most"},
      {kOneFlow + "size = [[[[[[[[1]]]]]]]]", "nest 8 deep at most"},
      {kOneFlow + "size = " + std::string(9000, '['), "s.toml:7: "},
      {kOneFlow + std::string(201, '.'), "200 dots at most"},
      {kOneFlow + std::string(20000, '#'), "16384 characters at most"},
      {kOneFlow + std::string(1 << 20, '\n'), "1MiB at most"},
      {std::string("PK\3\4\0\0", 6), "not a text file"},
  };
  for (const auto& [text, cause] : cases) {
    save("s.toml", text);
    EXPECT_THAT(refusal_of([] { read_scenario("s.toml"); }), HasSubstr(cause));
  }
}

TEST(ScenarioFile, RefusesChangesThatNameNothing) {
  const Scratch scratch;
  save("s.toml", kOneFlow);
  const auto change = [](const Setting& setting) {
    return refusal_of([&] { read_scenario("s.toml", {}, {setting}); });
  };
  EXPECT_THAT(change({"flow.g.size", "1"}), HasSubstr("did you mean 'flow.f'?"));
  EXPECT_THAT(change({"flow.f.szie", "1"}), HasSubstr("did you mean 'size'?"));
  EXPECT_THAT(change({"qps", "many"}), HasSubstr("qps=many: "));
}

}  // namespace
}  // namespace pvrdma::sim
