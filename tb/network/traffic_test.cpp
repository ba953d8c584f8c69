// RPCs, loads, size distributions and flow files.

#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <utility>

#include "tb/network/scenarios.h"

namespace pvrdma::sim {
namespace {

TEST(Rpc, ItTakesTwoSendsAndItsService) {
  const Scratch scratch;
  const double send = mean_ns(first_result("send_lat -s 256"));
  const Json result = first_result(
      flow_file("op='rpc'\nsize=256\nresponse_size=256\nservice_time='5us'\nwarmup=20"));
  EXPECT_NEAR(mean_ns(result), 2 * send + 5000, 0.03 * send);
  EXPECT_NEAR(stage_of(result.at("stages"), "service"), 5000, 0.01);
  EXPECT_EQ(result.at("test"), "rpc");
  EXPECT_EQ(result.at("verified_bytes"), 1000 * 512);
}

TEST(Rpc, ItsServerIsAnMD1QueueAndItsLimit) {
  const Scratch scratch;
  const std::string file = flow_file("op='rpc'\nservice_time='100us'\nwarmup=20");
  const double idle = mean_ns(first_result(file));
  const Json half = first_result(file + " --set rate=5kHz --set count=20000");
  EXPECT_NEAR(mean_ns(half) - idle, 0.5 * 100'000 / (2 * (1 - 0.5)), 4000);
  const Json full = first_result(file + " --set depth=8 --set threads=2");
  EXPECT_NEAR(mpps(full), 2 / 100.0, 0.0003);
  EXPECT_EQ(full.at("limit").at("try"), "flow.f.service_time=50us");
}

TEST(Rpc, ALostAckDoesNotHoldUpTheNextAndADeadServerFailsEachOnce) {
  const Scratch scratch;
  const std::string file = flow_file("op='rpc'\ndepth=4\nqp_timeout=6");
  EXPECT_EQ(first_result(file + " --set link.loss=5%").at("completed"), 1000);
  const Finished dead = sim("run --json - --set node.1.link.loss=100% " + file);
  EXPECT_THAT(dead, Exits(1, "RETRY_EXC_ERR"));
  EXPECT_EQ(Json::parse(dead.out)["results"][0]["failed"], 4);
}

TEST(Rpc, AHighPriorityProtectsItFromALoad) {
  const auto p99 = [](const std::string& priority) {
    return first_result("rpc-priority --set duration=1ms --set flow.calls.priority=" + priority)
        .at("latency_ns")
        .at("p99")
        .get<double>();
  };
  EXPECT_GT(p99("0"), 4 * p99("5"));
}

TEST(Load, FlowsThatShareALinkSlowDownByOneOverWhatIsLeft) {
  const Scratch scratch;
  const std::string file = flow_file("op='write'\nsize='1MiB'\nload='50%'\ncount=3000");
  const Json result = first_result(file);
  EXPECT_NEAR(result["load"]["offered_gbps"], 50, 2);
  EXPECT_NEAR(result["slowdown"][0]["mean"], 1 / (1 - 0.51), 0.25);
  EXPECT_TRUE(result.at("limit").is_null());
  EXPECT_THAT(sim("run --set qps=1 --set count=100 " + file), Exits(0, "`qps` gives more"));
}

TEST(Load, ALightOneHasNoSlowdownForAnyOperationOrPath) {
  const Scratch scratch;
  const std::string file = star_file(
      4,
      "fabric={topology='leaf_spine',leaves=2}\nnode.3.link.rate='25Gbps'\n[[flow]]\n"
      "src='0..3'\ndst='0..3'\nop='write'\nsize='100B..40KiB'\nload='0.01%'\ncount=400\nqps=2");
  for (const char* change : {"op=write", "op=read", "op=send --set events=on", "op=rpc",
                             "op=send --set transport=ud --set size=1B..4KiB"}) {
    const Json results = json_of("run " + file + " --set " + change).at("results");
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].at("completed"), 400);
    for (const Json& group : results[0].at("slowdown")) EXPECT_LT(group.at("p50"), 1.1) << change;
  }
}

TEST(Sizes, TheNamedOnesHaveTheirPublishedMeansAndShares) {
  const Scratch scratch;
  for (const auto& [name, mean, bound, share] : {std::tuple("websearch", 1'711'250.0, 10'000, 0.15),
                                                 {"Hadoop", 120'421.0, 1000, 0.6},
                                                 {"storage", 40'870.0, 10'000, 0.7206}}) {
    const Json result = first_result(
        flow_file(std::string("op='write'\nload='30%'\ncount=400\nsize='") + name + "'"));
    EXPECT_NEAR(result["load"]["offered_mpps"], 30e3 / (8 * mean), 0.15 * 30e3 / (8 * mean))
        << name;
    double up_to_bound = 0;
    for (const Json& group : result.at("slowdown"))
      up_to_bound += group.at("to_bytes") <= bound ? group.at("count").get<double>() : 0;
    EXPECT_NEAR(up_to_bound / 400, share, 0.07) << name;
  }
}

TEST(Sizes, AFileGivesTheSameHoweverItIsSaved) {
  const Scratch scratch;
  const std::string file = flow_file("op='write'\nsize='sizes.txt'\ncount=4000");
  save("sizes.txt", "0 0\n1000 50\n3000 100\n");
  const Json clean = first_result(file);
  EXPECT_NEAR(clean.at("bytes"), 0.5 * 500 + 0.5 * 2000, 40);
  for (const char* text :
       {"\xEF\xBB\xBF"
        "0\t0\r\n\r\n1000\t50\r\n3000\t100",
        "bytes,cdf\n0,0\n1000,0.5\n3000,1\n", "# sizes\n0 0%\n1e3 50%  # half\n3000 100%\n",
        "0;0\n1000;0,5\n3000;1,0\n"}) {
    save("sizes.txt", text);
    EXPECT_EQ(first_result(file).at("latency_ns"), clean.at("latency_ns")) << text;
  }
  for (const auto& [text, cause] :
       {std::pair("0 0\n10 60\n20 50\n", "sizes.txt:3: sizes and cumulative shares must not fall"),
        {"0 0\n10 60\n", "must end at 100"},
        {"0 0\n10 1 100\n", "sizes.txt:2: expected BYTES PERCENT"},
        {"", "must end at 100"}}) {
    save("sizes.txt", text);
    EXPECT_THAT(sim("run " + file), Exits(2, cause));
  }
}

TEST(Load, WhatCannotGoWithItIsRefused) {
  const Scratch scratch;
  const std::string file = flow_file("op='write'\nload='40%'");
  for (const auto& [change, cause] : {std::pair("rate=1MHz", "rate cannot go with load"),
                                      {"load=140%", "to 100%"},
                                      {"size=hadop", "websearch, hadoop, storage"},
                                      {"service_time=1us", "op = \"rpc\""}}) {
    EXPECT_THAT(sim("run " + file + " --set " + change), Exits(2, cause));
  }
}

class FlowFile : public testing::Test {
 protected:
  FlowFile() {
    save("net.txt", "4 1 3\n1\n0 1 100Gbps 1us 0\n2 1 100Gbps 1us 0\n3 1 100Gbps 1us 0\n");
    save("s.toml", "schema=1\ntopology='net.txt'\n[[trace]]\nformat='hpcc'\nfile='flows.txt'\n");
  }

  static Json run(const std::string& flows) {
    save("flows.txt", flows);
    return first_result("s.toml");
  }

  Scratch scratch_;
};

TEST_F(FlowFile, ALoneFlowHasNoSlowdownAndTwoThatMeetHaveTwo) {
  const Json lone = run("2\n3 2 3 100 500 2.0\n0 2 3 100 9000000 2.001\n");
  EXPECT_EQ(lone.at("verified_bytes"), 9'000'500);
  EXPECT_NEAR(lone.at("duration_ns"), 1e6 + 8 * 9e6 / 98.04, 15000);
  for (const Json& group : lone.at("slowdown")) EXPECT_NEAR(group.at("mean"), 1, 0.02);
  EXPECT_NEAR(run("2\n3 2 3 100 9000000 2\n0 2 3 100 9000000 2\n")["slowdown"][0]["mean"], 2, 0.05);
  // The higher priority has the link to itself.
  EXPECT_NEAR(run("2\n3 2 3 100 9000000 2\n0 2 4 100 9000000 2\n")["slowdown"][0]["mean"], 1.5,
              0.05);
}

TEST_F(FlowFile, AFlowBeyondTheLargestMessageIsStillOne) {
  const Json result = run("1\n0 2 3 100 600000000 0\n");
  EXPECT_EQ(result.at("completed"), 1);
  EXPECT_EQ(result.at("verified_bytes"), 600'000'000);
  EXPECT_NEAR(result["slowdown"][0]["mean"], 1, 0.01);
}

TEST_F(FlowFile, HoweverItIsSavedItGivesTheSame) {
  const Json clean = run("2\n3 2 3 100 500 2.0\n0 2 3 100 700 2.00001\n").at("latency_ns");
  for (const char* text : {"\xEF\xBB\xBF"
                           "2\r\n\r\n 3\t2 3 100 500 2.0 \r\n0 2 3 100 700 2.00001",
                           "2\n3 2 3 500 0\n0 2 3 700 1e-5\nnot counted\n"})
    EXPECT_EQ(run(text).at("latency_ns"), clean) << text;
}

TEST_F(FlowFile, ABadOneIsRefusedWithItsLineAndCause) {
  for (const auto& [text, cause] :
       {std::pair("2\n0 2 3 100 5 2\n", "ends after 1 of the 2 flows"),
        {"1\n0 1 3 100 5 2\n", "flows.txt:2: 1 is not one of the 3 hosts"},
        {"2\n0 2 3 100 5 2\n0 2 3 100 5 1\n", "flows.txt:3: it starts before"},
        {"2\n0 2 3 100 5 2\n0 2 3 5 3\n", "flows.txt:3: expected SRC DST"},
        {"1\n0 2 9 100 5 2\n", "flows.txt:2: the priority is 9"},
        {"0 2 3 100 5 2\n", "flows.txt:1: expected the count"}}) {
    save("flows.txt", text);
    EXPECT_THAT(sim("run s.toml"), Exits(2, cause));
  }
}

}  // namespace
}  // namespace pvrdma::sim
