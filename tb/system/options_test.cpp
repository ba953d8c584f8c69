#include <gmock/gmock.h>

#include <map>
#include <string>

#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

using Amounts = std::map<std::string, double>;

/// A DMA read of a few words: there and back, memory, and the engine's own time.
constexpr double kReadNs = 2 * 150 + 80 + 20;

struct Effect {
  std::string option;
  Amounts transactions;  ///< For each message of send_lat, which has a send and a receive CQE.
  int reads_saved = 0;   ///< On the critical path.
};

const std::vector<Effect>& effects() {
  static const std::vector<Effect> all{
      {"doorbell_index", {{"read.send_index", -1}, {"read.recv_index", -1}}, 1},
      {"wqe_push", {{"read.send_index", -1}, {"read.send_wqe", -1}}, 2},
      {"inline", {{"read.payload", -1}}, 1},
      // The same WQEs are read, but early and qp.wqe_batch at a time.
      {"recv_prefetch", {{"read.recv_wqe", -7.0 / 8}}, 1},
      {"cqe_valid_bit", {{"write.cq_index", -2}}, 0},
      {"recv_in_cqe", {{"write.payload", -1}}, 0}};
  return all;
}

Amounts transactions_of(const Result& result) {
  Amounts amounts;
  for (const PcieUse& use : result.pcie) amounts[use.name] = use.transactions;
  return amounts;
}

Result ping_pong_with(const Settings& settings, SliceMode slice = SliceMode::tlm) {
  return results_of({short_test("send_lat", 32, 64), settings, 1, slice}).at(0);
}

TEST(Options, ExactPvrdmaHasTheTransactionsOfItsInterface) {
  EXPECT_EQ(transactions_of(ping_pong_with({})), (Amounts{{"doorbell", 2},
                                                          {"read.send_index", 1},
                                                          {"read.send_wqe", 1},
                                                          {"read.payload", 1},
                                                          {"read.recv_index", 1},
                                                          {"read.recv_wqe", 1},
                                                          {"write.payload", 1},
                                                          {"write.send_index", 1},
                                                          {"write.recv_index", 1},
                                                          {"write.cqe", 2},
                                                          {"write.cq_index", 2}}));
}

TEST(Options, EachRemovesItsTransactionsAndTheirTimeInEverySlice) {
  const Result exact = ping_pong_with({});
  for (const Effect& effect : effects()) {
    Amounts expected = transactions_of(exact);
    for (const auto& [kind, change] : effect.transactions) expected[kind] += change;
    std::erase_if(expected, [](const auto& entry) { return entry.second == 0; });
    for (const SliceMode slice : {SliceMode::tlm, SliceMode::rtl, SliceMode::lockstep}) {
      const Result result = ping_pong_with({{"option." + effect.option, "on"}}, slice);
      EXPECT_EQ(transactions_of(result), expected) << effect.option;
      // What moves into the WQE, the doorbell or the CQE still takes a little time there.
      EXPECT_NEAR(mean_ns(exact) - mean_ns(result), effect.reads_saved * kReadNs, 0.1 * kReadNs)
          << effect.option;
    }
  }
}

TEST(Options, AllTogetherLeaveNoReadOnTheWay) {
  Settings all;
  for (const Effect& effect : effects()) all.push_back({"option." + effect.option, "on"});
  for (const StageTime& stage : ping_pong_with(all, SliceMode::lockstep).stages) {
    EXPECT_THAT(stage.name, testing::AnyOf("post", "doorbell", "transmit", "wire", "receive",
                                           "cqe_write", "poll"));
  }
}

TEST(Options, TheDriverCanPushOnlyInlinedRequestsAndReads) {
  const Settings settings{
      {"option.wqe_push", "on"}, {"option.inline", "on"}, {"host.push", "inline_and_read"}};
  const auto wqe_reads = [&](const char* test, std::uint64_t size) {
    return per_operation(result_of(short_test(test, size), settings), "read.send_wqe");
  };
  EXPECT_EQ(wqe_reads("write_lat", 220), 0);
  EXPECT_EQ(wqe_reads("write_lat", 221), 1);
  EXPECT_EQ(wqe_reads("read_lat", 221), 0);
}

TEST(Options, MessagesOfMixedSizesSurviveEveryOptionAndLoss) {
  Settings settings{{"link.loss", "1%"}};
  for (const Effect& effect : effects()) settings.push_back({"option." + effect.option, "on"});
  for (const Verb verb : {Verb::send, Verb::write, Verb::read}) {
    const Flow flow{.name = "mixed",
                    .verb = verb,
                    .sizes = {{0, 300, 3}, {4000, 9000, 1}},
                    .count = 1500,
                    .qps = 3,
                    .depth = 16};
    const Result result = result_of(flow, settings);
    EXPECT_EQ(result.completed, 1500);
    EXPECT_NEAR(static_cast<double>(result.verified_bytes) / 1500,
                static_cast<double>(result.bytes), 0.5);
    EXPECT_NEAR(static_cast<double>(result.bytes), 0.75 * 150 + 0.25 * 6500, 200);
  }
}

TEST(Options, AVmExitIsPaidForEachDoorbellSoAPostListSharesIt) {
  TestSpec spec = short_test("write_bw", 8, 1600);
  const Settings trap{
      {"host.vm_exit", "2us"}, {"host.post_send", "40ns"}, {"host.doorbell", "30ns"}};
  EXPECT_NEAR(result_of(spec, trap).rate_mpps.value(), 1000.0 / 2070, 0.005);
  spec.post_list = 8;
  EXPECT_NEAR(result_of(spec, trap).rate_mpps.value(), 8000.0 / (2030 + 8 * 40 + 30), 0.04);
}

TEST(Options, AnIommuCostsAWalkOnlyForPagesOutsideItsTlb) {
  const auto payload_read = [](std::uint64_t pages, const char* iommu) {
    const Flow flow{.name = "reads",
                    .verb = Verb::read,
                    .count = 300,
                    .warmup = 128,
                    .shape = {.working_set = pages * 4096}};
    return stage_ns(result_of(flow, {{"host.iommu", iommu}}).stages, "payload_read");
  };
  EXPECT_NEAR(payload_read(64, "on") - payload_read(64, "off"), 0, 0.01);
  EXPECT_NEAR(payload_read(65, "on") - payload_read(65, "off"), 270, 0.01);
}

}  // namespace
}  // namespace pvrdma::sim
