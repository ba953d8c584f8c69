#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "sim/workload/place_ledger.h"
#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

TEST(Threads, EachPostsAtItsCoresRate) {
  const std::string run = "write_bw -s 8 -n 3000 --host_cost 500ns -q 6 --threads ";
  const double one = ns_per_message(run + "1");
  EXPECT_NEAR(one, 500 + 77.5 + 30, 3);
  EXPECT_NEAR(one / ns_per_message(run + "3"), 3, 0.03);
}

TEST(Threads, TheyShareAnOpenLoopsRateAndAllEndWithItsDuration) {
  const Scratch scratch;
  const Json result =
      first_result(flow_file("op='send'\nqps=5\nthreads=3\nrate='2MHz'\nduration='2ms'"));
  EXPECT_NEAR(result.at("completed"), 4000, 200);
  EXPECT_EQ(result.at("limit"), nullptr);
}

TEST(Window, ItBoundsTheRequestsOfAThreadByLittlesLaw) {
  const Json result = first_result("read_bw -s 64 -q 40 --threads 2 --window 3 -n 100");
  EXPECT_NEAR(mpps(result) * result.at("latency_ns").at("mean").get<double>() / 1000, 2 * 3, 0.1);
}

TEST(WorkingSet, MessagesOfAnySizeStayInsideARegion) {
  for (const std::string flags :
       {"write_bw --access uniform", "read_bw --warmup 0", "send_bw -r 2 --access zipf"}) {
    const Json result =
        first_result(flags + " -s 7000000 -t 2 -n 6 --warmup 0 --working_set 200GiB");
    EXPECT_EQ(result.at("verified_bytes"), 6 * 7000000) << flags;
  }
}

TEST(WorkingSet, AShortWarmUpAndAThinTailAreWarnedOf) {
  const Scratch scratch;
  const std::string run = "run " + flow_file("op='read'\nworking_set='1MiB'\nrate='1MHz'");
  EXPECT_THAT(sim(run).err, testing::AllOf(HasSubstr("warm-up of 0 requests does not cover"),
                                           HasSubstr("p99.9 rests on too few samples")));
  EXPECT_EQ(sim(run + " --set warmup=256 --set count=10000").err, "");
}

TEST(Retries, TheCountIsHowOftenARequestIsSentAgain) {
  const Scratch scratch;
  EXPECT_THAT(
      sim("run write_lat -n 1 --warmup 0 -u 2 --retry_count 3 --set link.loss=100% --json r.json"),
      Exits(1, "RETRY_EXC_ERR"));
  EXPECT_EQ(json_file("r.json").at("components").at("node.0").at("link.lost"), 1 + 3);
}

TEST(Retries, RnrNaksRunOutAndWaitAsLongAsTheTimerSays) {
  const std::string run = "send_bw -s 64 -n 300 -r 1 --set qp.credits=off ";
  EXPECT_THAT(sim("run " + run + "--rnr_retry 0"), Exits(1, "RNR_RETRY_EXC_ERR"));
  // Codes 1 and 5 stand for 10 and 60 microseconds.
  const Json brief = first_result(run + "--min_rnr_timer 1");
  const double more_ns = first_result(run + "--min_rnr_timer 5").at("duration_ns").get<double>() -
                         brief.at("duration_ns").get<double>();
  EXPECT_NEAR(more_ns / brief.at("counters").at("roce.rnr_naks").get<double>(), 50000, 2500);
}

TEST(LoadKeys, BadValuesAreRefusedWithTheirCause) {
  for (const auto& [flags, cause] :
       {std::pair{"-q 2 --threads 3", "each needs a QP"},
        {"--threads 0", "from 1 to"},
        {"--working_set 257GiB", "256 GiB"},
        {"--page_size 64KiB", "4KiB, 2MiB or 1GiB"},
        {"--access zipfian", "zipf"},
        {"--zipf_exponent 11", "Zipf exponent"},
        {"--retry_count 8", "retry count"},
        {"--min_rnr_timer 32", "RNR timer"},
        {"-l 8 --window 4", "window"},
        {"--access uniform -Q 10", "post list"},
        {"--working_set 64GiB --set device.max_mr=16", "device.max_mr"}}) {
    EXPECT_THAT(sim(std::string("run write_bw ") + flags), Exits(2, cause)) << flags;
  }
}

TEST(Ledgers, TheyRefuseWhatWasNotOwed) {
  PlaceLedger places(true);
  places.expect(7, 100);
  places.expect(7, 100);
  EXPECT_FALSE(places.is_owed(8, 1));
  EXPECT_FALSE(places.is_owed(7, 201));
  EXPECT_EQ(places.land(7, 150), 0);
  EXPECT_TRUE(places.claim(7, 100));
  EXPECT_FALSE(places.claim(7, 100));
  EXPECT_EQ(places.land(7, 50), 2);

  CountLedger counts;
  counts.expect(1);
  counts.expect(1);
  EXPECT_FALSE(counts.take(1, 2));
  EXPECT_TRUE(counts.take(1, 1));
  EXPECT_FALSE(counts.take(1, 1));
  EXPECT_TRUE(counts.take(1, 0));
  EXPECT_FALSE(counts.take(1, 0));
}

constexpr const char* kManyFlows =
    "schema=1\nnodes=9\n[params]\nswitch.hops=1\n[[flow]]\nname='all'\nsrc='0..8'\ndst='0..8'\n"
    "op='write'\nsize='1KiB'\ncount=10\n";

TEST(Total, ItIsAllBytesOverAllTheTimeAndCrowdsStayShort) {
  const Scratch scratch;
  const Finished run = sim("run " + save("many.toml", kManyFlows) + " --json r.json --html r.html");
  const Json total = json_file("r.json").at("total");
  const double ns = total.at("duration_ns");
  EXPECT_NEAR(total.at("bandwidth_gbps"), 72 * 10 * 1024 * 8 / ns, 1e-6);
  EXPECT_NEAR(total.at("rate_mpps"), 72 * 10 * 1000 / ns, 1e-6);
  EXPECT_THAT(run.out,
              testing::AllOf(HasSubstr("(32 more"), testing::ContainsRegex("\ntotal +720")));
  EXPECT_THAT(load("r.html"), HasSubstr("12 flows, from the highest p99 to the lowest"));
}

TEST(Explain, ItTriesWindowsAndRanksByATotal) {
  const Scratch scratch;
  const std::string file = flow_file("op='read'\ndepth=32\ncount=300\n[params]\nlink.delay='5us'");
  const Json report = json_of("explain --total " + file);
  EXPECT_EQ(report.at("figure"), report.at("baseline").at("total").at("bandwidth_gbps"));
  EXPECT_THAT(report.at("effects").dump(),
              testing::AllOf(HasSubstr("device.max_rd_atomic"), HasSubstr("flow.f.depth")));
  EXPECT_THAT(sim("explain read_bw --total"), Exits(2, "needs a scenario"));
}

}  // namespace
}  // namespace pvrdma::sim
