#include "model/core/agenda.h"

#include <gtest/gtest.h>

#include <array>
#include <set>
#include <utility>
#include <vector>

#include "model/core/random.h"

namespace pvrdma {
namespace {

/// An agenda beside a std::set that must agree with it.
class Shadowed {
 public:
  void add_item() {
    EXPECT_EQ(agenda_.add_item(), due_.size());
    due_.push_back(kNever);
  }
  void move(std::uint32_t item, Time delay) {
    if (due_[item] != kNever) agenda_.erase(item, due_[item]);
    expected_.erase({due_[item], item});
    due_[item] = delay == kNever ? kNever : present_ + delay;
    if (delay == kNever) return;
    agenda_.insert(item, due_[item]);
    expected_.emplace(due_[item], item);
  }
  /// Returns false if it was empty.
  bool pop() {
    EXPECT_EQ(agenda_.next_due(), expected_.empty() ? kNever : expected_.begin()->first);
    if (expected_.empty()) return false;
    if (agenda_.crowd() >= 3) {
      auto expected = expected_.begin();
      for (const std::uint32_t item : agenda_.upcoming()) EXPECT_EQ(item, expected++->second);
    }
    const auto [due, item] = expected_.extract(expected_.begin()).value();
    EXPECT_EQ(agenda_.pop(), item);
    present_ = due;
    due_[item] = kNever;
    return true;
  }
  std::size_t items() const { return due_.size(); }

 private:
  Agenda agenda_;
  std::set<std::pair<Time, std::uint32_t>> expected_;
  std::vector<Time> due_;
  Time present_ = 0;
};

/// Ties, neighbours in one tick, both sides of a whole turn, and far timers.
Time some_delay(Random& random) {
  constexpr Time kTick = AgendaWheel::kTick;
  switch (random.below(6)) {
    case 0: return random.below(3);
    case 1: return random.below(4 * kTick);
    case 2: return random.below(AgendaWheel::kTurn);
    case 3: return AgendaWheel::kTurn - kTick + random.below(3 * kTick);
    case 4: return random.below(kMillisecond);
    default: return kNever;
  }
}

TEST(Agenda, KeepsTheOrderOfASetAsItGrowsFromFewItemsToMany) {
  Random random(1, "agenda");
  Shadowed agenda;
  for (int step = 0; step < 200'000 && !HasFailure(); ++step) {
    if (step % 100 == 0) agenda.add_item();
    // It fills and empties in turn, so that the wheel is crowded at times and bare at others.
    if (random.below(10) < (step / 5000 % 2 == 0 ? 8U : 2U)) {
      agenda.move(static_cast<std::uint32_t>(random.below(agenda.items())), some_delay(random));
    } else {
      agenda.pop();
    }
  }
  while (!HasFailure() && agenda.pop()) continue;
}

}  // namespace
}  // namespace pvrdma
