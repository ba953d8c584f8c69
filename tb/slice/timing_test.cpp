#include <gmock/gmock.h>

#include <deque>
#include <string_view>

#include "model/core/random.h"
#include "tb/slice/slice_rig.h"

namespace pvrdma::cosim {
namespace {

struct TrafficShape {
  const char* name;
  std::uint32_t cq_size_log2;
  bool stalls;  ///< Of the CQ unit's outputs.
};

/// Gives each slice the same dense traffic from an alarm, half of it exactly on clock edges.
class Traffic {
 public:
  explicit Traffic(const TrafficShape& shape) : shape_(shape) {}

  void add(SliceRig& rig) { rigs_.push_back(&rig); }

  void run() {
    for (std::uint32_t handle = 0; handle < kHandles; ++handle) {
      for (const ObjectKind kind : {ObjectKind::qp, ObjectKind::cq}) {
        for (SliceRig* rig : rigs_)
          rig->slice->set_up({kind, handle, true, 0, shape_.cq_size_log2});
      }
    }
    alarm_.ring_by(100 * kNanosecond);
    pass_time(40 * kMicrosecond);
  }

 private:
  static constexpr std::uint32_t kHandles = 4;

  void step() {
    const auto handle = static_cast<std::uint32_t>(random_.below(kHandles));
    const std::uint64_t choice = random_.below(16);
    const bool flag = random_.chance(0.5);
    const bool toggles_dma = shape_.stalls && random_.chance(0.15);
    const bool dma_ready = random_.chance(0.6);
    const bool sets_up = random_.chance(0.01);
    const Time pause = random_.chance(0.05) ? 100 : random_.below(3);
    const bool last = now() >= 30 * kMicrosecond;
    for (SliceRig* rig : rigs_) {
      Slice& slice = *rig->slice;
      if (toggles_dma || last) slice.set_dma_ready(dma_ready || last);
      if (sets_up)
        slice.set_up({ObjectKind::cq, handle + (flag ? 0 : 9), true, 0, shape_.cq_size_log2});
      if (choice < 4) {
        slice.doorbell({0, 0, (flag ? kBit30 : kBit31) | handle});
      } else if (choice < 7) {
        slice.doorbell({0, 1, kBit29 << (choice - 4) | handle});
      } else if (choice < 10) {
        slice.complete({handle, 0, flag});
      } else if (choice == 10) {
        slice.set_scheduler_ready(flag);
      } else if (!rig->reads.empty()) {
        rig->answer(published(*rig, rig->reads.front().cq));
      }
    }
    if (!last) alarm_.ring_by(now() + pause * kNanosecond);
  }

  /// The last producer index from before the present instant.
  static std::uint32_t published(const SliceRig& rig, std::uint32_t cq) {
    const std::string start = fmt::format("index {} = ", cq);
    for (std::size_t i = rig.lines.size(); i-- > 0;) {
      if (rig.times[i] < now() && rig.lines[i].starts_with(start)) {
        return static_cast<std::uint32_t>(std::stoul(rig.lines[i].substr(start.size())));
      }
    }
    return 0;
  }

  TrafficShape shape_;
  Random random_{1, "traffic"};
  std::vector<SliceRig*> rigs_;
  Alarm alarm_{[this] { step(); }};
};

class SliceTraffic : public testing::TestWithParam<TrafficShape> {};

TEST_P(SliceTraffic, TlmRtlAndRtlWithoutSkippingAgreeToTheCycle) {
  SliceParams params{.moderation_count = 3, .moderation_time = 30 * kNanosecond};
  Traffic traffic(GetParam());
  SliceRig tlm(SliceMode::tlm, params);
  SliceRig rtl(SliceMode::rtl, params);
  params.skip_idle = false;
  SliceRig every_cycle(SliceMode::lockstep, params);
  for (SliceRig* rig : {&tlm, &rtl, &every_cycle}) traffic.add(*rig);
  traffic.run();

  EXPECT_GT(rtl.lines.size(), 3000U);
  EXPECT_FALSE(every_cycle.monitor.failure());
  for (const SliceRig* other : {&tlm, &every_cycle}) {
    ASSERT_EQ(other->lines.size(), rtl.lines.size());
    for (std::size_t i = 0; i < rtl.lines.size(); ++i) {
      ASSERT_EQ(std::pair(other->times[i], other->lines[i]), std::pair(rtl.times[i], rtl.lines[i]));
    }
  }
  EXPECT_EQ(every_cycle.scope.counter("slice.rtl_cycles"), 19999U);
  EXPECT_LT(rtl.scope.counter("slice.rtl_cycles"), 6000U);
}

INSTANTIATE_TEST_SUITE_P(Each, SliceTraffic,
                         testing::Values(TrafficShape{"roomy", 6, false},
                                         TrafficShape{"stalled", 6, true},
                                         TrafficShape{"full", 1, false},
                                         TrafficShape{"full_and_stalled", 2, true}),
                         [](const auto& each) { return each.param.name; });

class SliceUnderLoad : public testing::TestWithParam<SliceMode> {
 protected:
  static constexpr Time kCycle = 2 * kNanosecond;
  static constexpr std::uint32_t kCqs = 8;

  void SetUp() override {
    rig_.slice->set_up({ObjectKind::qp, 0, true});
    for (std::uint32_t cq = 0; cq < kCqs; ++cq) {
      rig_.slice->set_up({ObjectKind::cq, cq, true, 0, 12, true});
    }
    rig_.settle();
    rig_.times.clear();
  }
  void TearDown() override {
    if (rig_.monitor.failure()) FAIL() << rig_.monitor.failure()->message;
  }

  /// From now until the last output that starts with `text`.
  Time cycles_until(std::string_view text) {
    const Time start = now();
    const SliceRig::Lines lines = rig_.settle(10 * kMicrosecond);
    for (std::size_t i = lines.size(); i-- > 0;) {
      if (lines[i].starts_with(text)) return (rig_.times[i] - start) / kCycle;
    }
    return kNever;
  }

  SliceRig rig_{GetParam()};
};

TEST_P(SliceUnderLoad, CompletionsOfDifferentCqsTakeACycleEach) {
  for (std::uint32_t i = 0; i < 1000; ++i) rig_.slice->complete({i % kCqs, i});
  EXPECT_EQ(cycles_until("cqe"), 1000U + 3);
}

TEST_P(SliceUnderLoad, CompletionsOfOneCqTakeACycleEach) {
  for (std::uint32_t i = 0; i < 1000; ++i) rig_.slice->complete({0, i});
  EXPECT_EQ(cycles_until("cqe 0 tag 999 slot 999"), 1000U + 3);
}

TEST_P(SliceUnderLoad, AnArmInEveryCycleLeavesEveryOtherCycleToCompletions) {
  for (int i = 0; i < 1000; ++i) rig_.slice->doorbell({0, 1, kBit30 | 1});
  rig_.settle(10 * kCycle);
  for (std::uint32_t i = 0; i < 100; ++i) rig_.slice->complete({0, i});
  EXPECT_EQ(cycles_until("cqe"), 2U * 100 - 1 + 3);
}

TEST_P(SliceUnderLoad, ADoorbellDoesNotWaitForTheFillsOfASetUp) {
  rig_.slice->set_up({ObjectKind::qp, 1000, true});
  rig_.settle(10 * kCycle);
  rig_.slice->doorbell({0, 0, kBit30});
  EXPECT_EQ(cycles_until("send 0"), 1U + 2);
}

TEST_P(SliceUnderLoad, OutputsWaitForTheDmaEngine) {
  rig_.slice->set_dma_ready(false);
  for (std::uint32_t i = 0; i < 10; ++i) rig_.slice->complete({0, i});
  EXPECT_THAT(rig_.settle(), testing::IsEmpty());
  rig_.slice->set_dma_ready(true);
  EXPECT_EQ(cycles_until("cqe 0 tag 9 slot 9"), 10U);
}

INSTANTIATE_TEST_SUITE_P(Each, SliceUnderLoad,
                         testing::Values(SliceMode::tlm, SliceMode::lockstep));

class SliceOnAnEdge : public testing::TestWithParam<SliceMode> {};

TEST_P(SliceOnAnEdge, TheOrderOfAlarmsDoesNotMatter) {
  // The slice is busy at this edge. One rig's caller runs before it does, and one's after.
  constexpr Time kEdge = 8 * kNanosecond;
  std::deque<SliceRig> rigs;
  const auto complete = [&rigs](std::size_t rig) { rigs[rig].slice->complete({0, 2}); };
  Alarm before([&] { complete(0); });
  rigs.emplace_back(GetParam());
  rigs.emplace_back(GetParam());
  Alarm after([&] { complete(1); });
  for (SliceRig& rig : rigs) rig.slice->complete({0, 1});
  before.ring_by(kEdge);
  after.ring_by(kEdge);
  pass_time(kMicrosecond);
  for (const SliceRig& rig : rigs) EXPECT_THAT(rig.times, testing::ElementsAre(kEdge, 2 * kEdge));
}

INSTANTIATE_TEST_SUITE_P(Each, SliceOnAnEdge, testing::Values(SliceMode::tlm, SliceMode::rtl));

TEST(SliceTiming, TheTlmSliceRingsOnceForAnInputAndNeverForAPoll) {
  SliceRig rig(SliceMode::tlm, {.latency_cycles = 7});
  rig.slice->set_up({ObjectKind::qp, 0, true});
  rig.settle();
  const std::uint64_t before = Alarm::rings();
  rig.slice->doorbell({0, 1, kBit31});
  rig.settle();
  const Time rung = now();
  rig.slice->doorbell({0, 0, kBit30});
  EXPECT_THAT(rig.settle(), testing::ElementsAre("send 0"));
  EXPECT_EQ(Alarm::rings() - before, 1U);
  EXPECT_EQ(rig.times.back() - rung, (1 + 7) * 2 * kNanosecond);
}

}  // namespace
}  // namespace pvrdma::cosim
