#include <gmock/gmock.h>

#include <memory>
#include <utility>

#include "sim/workload/simulate.h"

namespace pvrdma::sim {
namespace {

/// A slice that loses every arm after its first few.
class DeafSlice : public Slice {
 public:
  explicit DeafSlice(std::unique_ptr<Slice> inner) : inner_(std::move(inner)) {}

  void doorbell(UarWrite write) override {
    if (write.word != 1 || (write.data & 1U << 30) == 0 || ++arms_ < 10) inner_->doorbell(write);
  }
  void set_up(const SliceSetup& setup) override { inner_->set_up(setup); }
  void complete(SliceCompletion completion) override { inner_->complete(completion); }
  void index_reply(IndexReply reply) override { inner_->index_reply(reply); }
  void set_scheduler_ready(bool ready) override { inner_->set_scheduler_ready(ready); }
  void set_dma_ready(bool ready) override { inner_->set_dma_ready(ready); }
  void reset() override { inner_->reset(); }

 private:
  std::unique_ptr<Slice> inner_;
  unsigned arms_ = 0;
};

TEST(LostWakeUp, FailsTheRunWhileAnotherFlowProgresses) {
  const Flow sleeper{.name = "sleeper", .verb = Verb::read, .count = 100, .events = true};
  const Flow poller{.name = "poller", .duration = kSecond, .rate = 10'000};
  Hooks hooks;
  hooks.make_slice = [](const SliceParams& params, const SliceLimits& limits, const Scope& scope,
                        SliceClient& client) {
    return std::make_unique<DeafSlice>(tlm_slice_factory()(params, limits, scope, client));
  };
  const Outcome outcome = simulate({.workload = Scenario{.flows = {sleeper, poller}}}, hooks);

  ASSERT_TRUE(outcome.failure);
  EXPECT_EQ(outcome.failure->kind, "lost_wakeup") << outcome.failure->message;
  EXPECT_LT(outcome.failure->at, kSecond / 2);
  EXPECT_LT(outcome.results.at(0).completed, 10U);
  EXPECT_GT(outcome.results.at(1).completed, 0U);
}

}  // namespace
}  // namespace pvrdma::sim
