#include <gmock/gmock.h>

#include <deque>

#include "model/core/random.h"
#include "tb/slice/slice_rig.h"

namespace pvrdma::cosim {
namespace {

/// Gives each slice the same dense traffic from an alarm, half of it exactly on clock edges.
class Traffic {
 public:
  void add(SliceRig& rig) { rigs_.push_back(&rig); }

  void run() {
    for (std::uint32_t handle = 0; handle < kHandles; ++handle) {
      for (const ObjectKind kind : {ObjectKind::qp, ObjectKind::cq}) {
        for (SliceRig* rig : rigs_) rig->slice->set_up({kind, handle, true, 0, 6});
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
    for (SliceRig* rig : rigs_) {
      Slice& slice = *rig->slice;
      if (choice < 4) {
        slice.doorbell({0, 0, (flag ? kBit30 : kBit31) | handle});
      } else if (choice < 7) {
        slice.doorbell({0, 1, kBit29 << (choice - 4) | handle});
      } else if (choice < 11) {
        slice.complete({handle, 0, flag});
      } else if (choice == 11) {
        slice.set_scheduler_ready(flag);
      } else if (!rig->reads.empty()) {
        rig->answer(published(*rig, rig->reads.front().cq));
      }
    }
    const Time pause = random_.chance(0.05) ? 100 : random_.below(3);
    if (now() < 30 * kMicrosecond) alarm_.ring_by(now() + pause * kNanosecond);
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

  Random random_{1, "traffic"};
  std::vector<SliceRig*> rigs_;
  Alarm alarm_{[this] { step(); }};
};

TEST(SliceTiming, TlmRtlAndRtlWithoutSkippingAgreeToTheCycle) {
  SliceParams params{.moderation_count = 3, .moderation_time = 30 * kNanosecond};
  Traffic traffic;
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

class SliceOnAnEdge : public testing::TestWithParam<SliceMode> {};

TEST_P(SliceOnAnEdge, TheOrderOfAlarmsDoesNotMatter) {
  // The slice is busy at this edge. One rig's caller runs before it does, and one's after.
  constexpr Time kEdge = 6 * kNanosecond;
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
