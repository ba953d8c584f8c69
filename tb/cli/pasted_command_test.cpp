#include <string>
#include <utility>
#include <vector>

#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using CommandsAndTexts = std::vector<std::pair<std::string, std::string>>;

Json workload_of(const std::string& command) {
  return json_of("run " + command)["results"][0]["workload"];
}

TEST(PastedCommand, TheServerAndTheIgnoredFlagsChangeNothing) {
  const Json plain = json_of("run ib_write_bw -s 64 -n 100");
  EXPECT_THAT(plain["warnings"], IsEmpty());
  for (const std::string more :
       {"-d mlx5_0 -F --report_gbits 127.0.0.1", "::1", "host-b.invalid", "-R", "-z", "--rdma_cm",
        "-p 13000", "-N", "-H", "--cpu_util", "--report_gbit", "-R -T 41", "-S 0",
        "-x3 -i 1 --recv_post_list=1 --perform_warm_up"}) {
    EXPECT_EQ(json_of("run ib_write_bw -s 64 " + more + " -n 100"), plain) << more;
  }
  EXPECT_EQ(json_of("run /usr/bin/ib_write_bw -s 64 -n 100"), plain);
}

TEST(PastedCommand, IsReadAsGetoptLongWould) {
  const Json plain = json_of("run send_bw -b -e -s 64 -n 20 -t 8")["results"];
  for (const std::string flags :
       {"-Fbes64 -n20 -t8", "--bidi --ev --size=64 --iter 20 --tx=8 localhost",
        "localhost -s 4 -s 64 -beF --iters=20 --tx-depth 8"}) {
    EXPECT_EQ(json_of("run send_bw " + flags)["results"], plain) << flags;
  }
  EXPECT_EQ(workload_of("send_bw -s 64 -n 5 --events=false")["events"], false);
}

TEST(PastedCommand, WhatIsNotModelledSaysWhatToUseInstead) {
  for (const auto& [flag, instead] : CommandsAndTexts{{"--use_cuda=0", "host memory"},
                                                      {"--use_cuda 0", "host memory"},
                                                      {"-FO", "one port"},
                                                      {"--use-srq", "-r"},
                                                      {"--run_infinitely", "-D"},
                                                      {"--run_inf", "-D"},
                                                      {"--out_json", "--json"},
                                                      {"--rate_units=p", "--rate_limit"},
                                                      {"--recv_post_list=8", "host.post_recv"},
                                                      {"--mr_per_qp", "share one"},
                                                      {"-c XRC", "-c RC"}}) {
    const Finished finished = sim("run ib_send_bw " + flag + " 127.0.0.1");
    EXPECT_THAT(finished, Exits(2, "is not modelled")) << flag;
    EXPECT_THAT(finished.err, HasSubstr(instead)) << flag;
  }
  EXPECT_THAT(sim("run raw_ethernet_bw"), Exits(2, "is not modelled"));
}

TEST(PastedCommand, AMistakeIsNotTakenForTheServer) {
  for (const auto& [command, cause] :
       CommandsAndTexts{{"write_bw -s 64 128", "unexpected argument '128'"},
                        {"write_bw link.rate=25Gbps", "unexpected argument"},
                        {"write_bw read_bw", "unexpected argument"},
                        {"write_bw out.json", "unexpected argument"},
                        {"write_bw localhost extra", "unexpected argument 'extra'"},
                        {"incast localhost", "unexpected argument"},
                        {"write_bw -- localhost -s", "unexpected argument '-s'"},
                        {"write_bw --report", "ambiguous"},
                        {"write_bw -s", "-s needs a value"},
                        {"write_bw -F9", "unknown flag '-9'"}}) {
    EXPECT_THAT(sim("run " + command), Exits(2, cause)) << command;
  }
  EXPECT_THAT(sim("run write_lat -n 5 -s 4 KiB"), Exits(0, "'KiB' is taken as the server's name"));
}

TEST(PastedCommand, ACommandsOwnFlagBeatsPerftests) {
  const Scratch scratch;
  EXPECT_THAT(sim("sweep ib_write_lat -n 5 -R -j 1 --vary size=2,4 --out d 127.0.0.1"), Succeeds());
}

TEST(PastedCommand, ValuesAreLoweredWithAWarning) {
  struct Case {
    std::string command;
    std::string figure;
    int value = 0;
    std::string warning;
  };
  for (const Case& one : std::vector<Case>{
           {"ib_write_bw -m 4096 --preset connectx5", "/workload/mtu", 1024, "device.mtu"},
           {"ib_write_bw -m 1500", "/workload/mtu", 4096, "-m 1500 is not"},
           {"ib_read_bw -o 32", "/workload/outstanding", 16, "-o 32 is lowered to 16"},
           {"ib_send_bw -c UD -s 65536", "/bytes", 4096, "-s 65536 is lowered to 4096"},
           {"ib_send_bw -c UD -s 4096 -m 512", "/bytes", 512, "-s 4096 is lowered to 512"},
           {"ib_write_bw -t 512", "/workload/tx_depth", 10, "-t 512 is lowered to 10"},
           {"ib_send_bw -r 512", "/workload/rx_depth", 10, "-r 512 is lowered to 10"},
           {"ib_write_bw -r 8", "/workload/rx_depth", 0, "-r 8 is lowered to 1"},
           {"ib_write_bw -t 5 -l 5 -Q 100", "/workload/cq_mod", 5, "-Q 100 is lowered to 5"},
           {"ib_write_lat -I 220", "/workload/inline", 0, "option.inline=on"},
           {"ib_write_lat -I 1024 --set option.inline=on", "/workload/inline", 944, "-I 1024"}}) {
    const Json report = json_of("run " + one.command + " -n 10");
    EXPECT_EQ(report["results"][0].at(Json::json_pointer(one.figure)), one.value) << one.command;
    EXPECT_THAT(report["warnings"].get<std::vector<std::string>>(),
                ElementsAre(HasSubstr(one.warning)))
        << one.command;
  }
}

TEST(PastedCommand, DefaultDepthsFollowTheIterationsButNotADuration) {
  const Json few = workload_of("ib_send_bw -s 64 -n 50");
  EXPECT_THAT((std::vector<int>{few["tx_depth"], few["rx_depth"], few["cq_mod"]}),
              ElementsAre(50, 50, 50));
  EXPECT_EQ(workload_of("ib_send_bw -s 64 -n 50 -D 10us")["tx_depth"], 128);
}

TEST(PastedCommand, WithEventsLargeMessagesStillSignalOneInAHundred) {
  const Json result = json_of("run read_bw -e")["results"][0];
  EXPECT_EQ(result["workload"]["cq_mod"], 100);
  EXPECT_EQ(result["counters"]["host.cq_interrupts"], 10);
}

TEST(PastedCommand, ReversedSendsFromTheServer) {
  const auto latency = [](const std::string& flags) {
    return json_of("run read_lat -n 5 " + flags)["results"][0]["latency_ns"]["mean"];
  };
  EXPECT_EQ(latency("--reversed --set node.1.host.post_send=5us"),
            latency("--set node.0.host.post_send=5us"));
  EXPECT_NE(latency("--reversed --set node.1.host.post_send=5us"), latency(""));
}

TEST(PastedCommand, TwoThatPerftestRefusesRun) {
  EXPECT_EQ(json_of("run ib_write_bw -a -D 1us -t 2")["results"].size(), 23U);
  EXPECT_EQ(json_of("run ib_write_bw -l 128 -s 64")["results"][0]["completed"], 40 * 128);
}

}  // namespace
}  // namespace pvrdma::sim
