// The rules of the slice, stated as examples, for each of its implementations.

#include <gmock/gmock.h>

#include <memory>

#include "model/core/input_error.h"
#include "tb/slice/slice_rig.h"

namespace pvrdma::cosim {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

class SliceRules : public testing::TestWithParam<SliceMode> {
 protected:
  static constexpr std::uint32_t kPage = 3;

  /// With QPs 2 and 5, CQ 1 and SRQ 0, all on one page.
  void start(std::uint32_t cq_size_log2 = 4, const SliceParams& params = {}) {
    rig_ = std::make_unique<SliceRig>(GetParam(), params);
    slice().set_up({ObjectKind::qp, 2, true, kPage});
    slice().set_up({ObjectKind::qp, 5, true, kPage});
    slice().set_up({ObjectKind::cq, 1, true, kPage, cq_size_log2});
    slice().set_up({ObjectKind::srq, 0, true, kPage});
    ASSERT_THAT(settle(), ElementsAre("done", "done", "done", "done"));
  }
  void TearDown() override {
    if (rig_ && rig_->monitor.failure()) FAIL() << rig_->monitor.failure()->message;
  }

  Slice& slice() { return *rig_->slice; }
  SliceRig::Lines settle(Time time = 200 * kNanosecond) { return rig_->settle(time); }
  SliceRig::Lines ring(std::uint32_t word, std::uint32_t data, std::uint32_t page = kPage) {
    slice().doorbell({page, word, data});
    return settle();
  }
  SliceRig::Lines arm() { return ring(1, kBit30 | 1); }
  SliceRig::Lines arm_solicited() { return ring(1, kBit29 | 1); }
  SliceRig::Lines complete(bool solicited = false) {
    slice().complete({1, tag_++, solicited});
    return settle();
  }
  SliceRig::Lines answer(std::uint32_t consumer) {
    rig_->answer(consumer);
    return settle();
  }
  /// Leaves a CQ of two entries full and a third completion waiting for the consumer index.
  void start_blocked() {
    start(1);
    complete();
    answer(0);
    complete();
    answer(0);
    ASSERT_THAT(complete(), ElementsAre("read 1"));
  }

  std::unique_ptr<SliceRig> rig_;
  std::uint32_t tag_ = 0;
};

TEST_P(SliceRules, DoorbellsNameTheirQueue) {
  start();
  EXPECT_THAT(ring(0, kBit30 | 2), ElementsAre("send 2"));
  EXPECT_THAT(ring(0, kBit31 | 5), ElementsAre("receive 5"));
  EXPECT_THAT(ring(2, kBit30), ElementsAre("shared 0"));
  EXPECT_THAT(ring(1, kBit31 | 1), IsEmpty());
}

TEST_P(SliceRules, BadDoorbellsAreRejected) {
  start();
  EXPECT_THAT(ring(0, kBit30 | 3), ElementsAre("unknown 40000003"));
  EXPECT_THAT(ring(0, kBit30 | 0x10002), ElementsAre("unknown 40010002"));
  EXPECT_THAT(ring(0, kBit30 | 2, 0), ElementsAre("wrong owner 40000002"));
  EXPECT_THAT(ring(0, kBit30 | kBit31 | 2), ElementsAre("malformed c0000002"));
  EXPECT_THAT(ring(3, kBit30 | 2), ElementsAre("malformed 40000002"));
}

TEST_P(SliceRules, HandlesComeInAnyOrderUpToTheLimit) {
  start();
  slice().set_up({ObjectKind::qp, 65534, true, 511});
  slice().set_up({ObjectKind::qp, 1, true, 0});
  EXPECT_THAT(settle(140 * kMicrosecond), ElementsAre("done", "done"));
  EXPECT_THAT(ring(0, kBit30 | 65534, 511), ElementsAre("send 65534"));
  EXPECT_THAT(ring(0, kBit30 | 1, 0), ElementsAre("send 1"));
  EXPECT_THAT(ring(0, kBit30 | 65533, 511), ElementsAre("unknown 4000fffd"));
}

TEST_P(SliceRules, DoorbellsCoalesceWhileTheSchedulerIsBusy) {
  start();
  slice().set_scheduler_ready(false);
  for (const std::uint32_t qp : {2, 5, 5, 2, 5}) EXPECT_THAT(ring(0, kBit30 | qp), IsEmpty());
  slice().set_scheduler_ready(true);
  // The first was already on offer, so the later doorbell for QP 2 is new work.
  EXPECT_THAT(settle(), ElementsAre("send 2", "send 5", "send 2"));
}

TEST_P(SliceRules, RemovalDiscardsWaitingWork) {
  start();
  slice().set_scheduler_ready(false);
  slice().doorbell({kPage, 0, kBit30 | 2});
  slice().doorbell({kPage, 0, kBit30 | 5});
  slice().set_up({ObjectKind::qp, 5, false});
  EXPECT_THAT(settle(), ElementsAre("done"));
  slice().set_scheduler_ready(true);
  EXPECT_THAT(settle(), ElementsAre("send 2"));
}

TEST_P(SliceRules, IndicesRunOverTwoLapsAndAHealthyCqNeverWaits) {
  start(2);
  for (std::uint32_t i = 0; i < 20; ++i) {
    const SliceRig::Lines lines = complete();
    ASSERT_GE(lines.size(), 2U);
    EXPECT_EQ(lines[0], fmt::format("cqe 1 tag {} slot {} phase {:d}", i, i % 4, i % 8 < 4));
    EXPECT_EQ(lines[1], fmt::format("index 1 = {}", (i + 1) % 8));
    if (!rig_->reads.empty()) answer(i % 8);
  }
}

TEST_P(SliceRules, ACqCanGoWithoutIndexWrites) {
  start();
  slice().set_up({ObjectKind::cq, 1, true, kPage, 4, true});
  settle();
  EXPECT_THAT(complete(), ElementsAre("cqe 1 tag 0 slot 0 phase 1"));
}

TEST_P(SliceRules, ACqThatLooksFullAsksAgain) {
  start_blocked();
  EXPECT_THAT(answer(1), ElementsAre("cqe 1 tag 2 slot 0 phase 0", "index 1 = 3", "read 1"));
}

TEST_P(SliceRules, AFullCqOverflowsOnceAndOverwritesNothing) {
  start_blocked();
  EXPECT_THAT(complete(), IsEmpty());
  EXPECT_THAT(answer(0), ElementsAre("dropped 1 tag 2", "overflow 1", "dropped 1 tag 3"));
}

TEST_P(SliceRules, ANonsenseConsumerIndexIsDiagnosedAndFreesNothing) {
  start(1);
  for (const std::uint32_t nonsense : {2U, 0x80000001U}) {
    complete();
    EXPECT_THAT(answer(nonsense), IsEmpty());
  }
  EXPECT_EQ(rig_->scope.counter("diagnostic.cq_consumer_index"), 2U);
  EXPECT_THAT(complete(), ElementsAre("read 1"));
}

TEST_P(SliceRules, RemovalReleasesABlockedCompletionAndOutdatesTheReply) {
  start_blocked();
  slice().set_up({ObjectKind::cq, 1, false});
  slice().set_up({ObjectKind::cq, 1, true, kPage, 4});
  EXPECT_THAT(settle(), ElementsAre("dropped 1 tag 2", "done", "done"));
  EXPECT_THAT(answer(2), IsEmpty());
  EXPECT_EQ(rig_->scope.counter("diagnostic.cq_consumer_index"), 0U);
}

TEST_P(SliceRules, ASetUpDoesNotOvertakeCompletions) {
  start_blocked();
  slice().complete({1, 77});
  slice().set_up({ObjectKind::cq, 1, true, kPage, 4});
  EXPECT_THAT(settle(), IsEmpty());
  EXPECT_THAT(answer(0), ElementsAre("dropped 1 tag 2", "overflow 1", "dropped 1 tag 77", "done"));
}

TEST_P(SliceRules, AnArmNotifiesOnce) {
  start();
  EXPECT_THAT(arm(), IsEmpty());
  EXPECT_THAT(complete(), ElementsAre("cqe 1 tag 0 slot 0 phase 1", "index 1 = 1", "notify 1"));
  // The entry is unread, but has had its notification.
  EXPECT_THAT(arm(), IsEmpty());
  EXPECT_THAT(complete(), Contains("notify 1"));
  EXPECT_THAT(complete(), Not(Contains("notify 1")));
}

TEST_P(SliceRules, ASolicitedArmWaitsForASolicitedEntryAndWeakensNothing) {
  start();
  arm_solicited();
  EXPECT_THAT(complete(), Not(Contains("notify 1")));
  EXPECT_THAT(complete(true), Contains("notify 1"));
  arm();
  arm_solicited();
  EXPECT_THAT(complete(), Contains("notify 1"));
}

TEST_P(SliceRules, AnArmThatCrossesAnEntryNotifiesOnlyIfItIsUnread) {
  start();
  complete();
  EXPECT_THAT(arm(), ElementsAre("read 1"));
  EXPECT_THAT(answer(1), IsEmpty());
  EXPECT_THAT(complete(), Contains("notify 1"));
  complete(true);
  complete();
  EXPECT_THAT(arm_solicited(), ElementsAre("read 1"));
  EXPECT_THAT(answer(3), IsEmpty());
  EXPECT_THAT(arm(), ElementsAre("read 1"));
  EXPECT_THAT(answer(3), ElementsAre("notify 1"));
}

TEST_P(SliceRules, ModerationEndsByCountOrByTime) {
  start(4, {.moderation_count = 3, .moderation_time = 5 * kMicrosecond});
  arm();
  EXPECT_THAT(complete(), Not(Contains("notify 1")));
  EXPECT_THAT(complete(), Not(Contains("notify 1")));
  EXPECT_THAT(complete(), Contains("notify 1"));
  arm();
  complete();
  const Time written = rig_->times.back();
  EXPECT_THAT(settle(20 * kMicrosecond), ElementsAre("notify 1"));
  EXPECT_EQ(rig_->times.back() - written, 5 * kMicrosecond + 4 * kNanosecond);
  EXPECT_LT(rig_->scope.counter("slice.rtl_cycles"), 60U);
}

TEST_P(SliceRules, ACountWithoutATimeIsRefused) {
  EXPECT_THROW(SliceRig(GetParam(), {.moderation_count = 2}), InputError);
}

TEST_P(SliceRules, ResetForgetsEverythingEvenFromACallback) {
  start();
  arm();
  rig_->after_cqe = [this] { slice().reset(); };
  slice().complete({1, 8});
  EXPECT_THAT(complete(), ElementsAre("cqe 1 tag 8 slot 0 phase 1"));
  EXPECT_THAT(ring(0, kBit30 | 2), ElementsAre("unknown 40000002"));
  EXPECT_THAT(complete(), ElementsAre("dropped 1 tag 1"));
}

TEST_P(SliceRules, AnInputIsSeenAtTheNextEdgeAndTakesTwoCycles) {
  start();
  for (const Time past_edge : {Time{0}, Time{1}, Time{1999}}) {
    const Time edge = now();
    if (past_edge > 0) pass_time(past_edge);
    slice().doorbell({kPage, 0, kBit30 | 2});
    settle(200 * kNanosecond - past_edge);
    EXPECT_EQ(rig_->times.back() - edge, 6 * kNanosecond);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, SliceRules, testing::Values(SliceMode::tlm, SliceMode::lockstep),
                         [](const auto& each) {
                           return std::string(
                               kSliceModeNames.at(static_cast<std::size_t>(each.param)));
                         });

}  // namespace
}  // namespace pvrdma::cosim
