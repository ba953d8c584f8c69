#include "rtl/verify/directed_tests.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace pvrdma::cosim {
namespace {

constexpr std::uint64_t kFirstDirectedSeed = 21;
constexpr std::uint64_t kSeedsPerRound = 200;

/// Longer than any bound on a wait.
constexpr std::uint32_t kFloodBeats = 10 * kLongestWait;
constexpr std::uint32_t kFloodTimer = 100;
/// The longest timer that is waited for by clocking every cycle, if the RTL needs that.
constexpr std::uint32_t kLongTimer = (1U << 20) - 1;
constexpr std::uint32_t kLongestTimer = (1U << 30) - 1;

/// Long enough for every timer to start before the first ends.
constexpr std::uint32_t pool_time(std::uint32_t timers) { return 32 * timers + 2000; }

/// Makes the beats for objects whose owners all differ as far as they can, so that two entries
/// that share a place in a RAM are told apart.
class Beats {
 public:
  Beats(Random& random, const SliceLimits& limits)
      : random_(random), limits_(limits), salt_(random.bits() | 1) {}

  Beat setup(ObjectKind kind, std::uint32_t handle, bool present = true) const {
    return Beat(SliceSetup{kind, handle, present, page(kind, handle)});
  }
  Beat create_cq(std::uint32_t cq, std::uint32_t size_log2, bool no_index = false) const {
    return Beat(SliceSetup{ObjectKind::cq, cq, true, page(ObjectKind::cq, cq),
                           std::min(size_log2, largest_log2()), no_index});
  }
  Beat doorbell(ObjectKind kind, std::uint32_t handle, unsigned flag) const {
    return Beat(
        UarWrite{page(kind, handle), static_cast<std::uint32_t>(kind), 1U << flag | handle});
  }
  /// The send queues are numbered first, then the receive queues, then the shared ones.
  Beat ring(std::uint32_t queue) const {
    if (queue >= 2 * limits_.qps) return doorbell(ObjectKind::srq, queue - 2 * limits_.qps, 30);
    return doorbell(ObjectKind::qp, queue % limits_.qps, queue < limits_.qps ? 30 : 31);
  }
  Beat arm(std::uint32_t cq) const { return doorbell(ObjectKind::cq, cq, 30); }
  Beat arm_solicited(std::uint32_t cq) const { return doorbell(ObjectKind::cq, cq, 29); }
  Beat completion(std::uint32_t cq, bool solicited = false) {
    tag_ = (tag_ + 0x9E'3779) % (1U << kCompletionTagBits);
    return Beat(SliceCompletion{cq, tag_, solicited});
  }

  std::uint32_t largest_log2() const { return std::bit_width(limits_.cq_entries) - 1; }
  std::uint32_t queues() const { return 2 * limits_.qps + limits_.srqs; }
  std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>(random_.below(bound));
  }
  std::uint32_t one_bit_from(std::uint32_t number, std::uint32_t limit) {
    return (number ^ 1U << below(std::bit_width(limit))) % limit;
  }
  std::vector<std::uint32_t> shuffled(std::uint32_t count) {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (std::uint32_t i = count; i > 1; --i) std::swap(order[i - 1], order[below(i)]);
    return order;
  }

 private:
  std::uint32_t page(ObjectKind kind, std::uint32_t handle) const {
    const std::uint64_t object = 3 * std::uint64_t{handle} + static_cast<unsigned>(kind) + 1;
    return static_cast<std::uint32_t>((object * salt_ >> 32) % limits_.uar_pages);
  }

  Random& random_;
  SliceLimits limits_;
  std::uint64_t salt_;
  std::uint32_t tag_ = 0;
};

// One port has a beat in every cycle, while each other source has a step to take.
void floods(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  const auto cq = [&build](std::uint32_t handle) { return handle % build.limits.cqs; };
  const std::uint32_t qps = std::min(build.limits.qps, 4U);
  const std::uint32_t busy = cq(0);
  const std::uint32_t timed = cq(1);
  const std::uint32_t other = cq(2);
  const std::uint32_t empty = cq(3);
  const std::uint32_t absent = cq(4);
  driver.set_back_pressure(false);
  for (std::uint32_t qp = 0; qp < qps; ++qp) driver.send(beats.setup(ObjectKind::qp, qp));
  for (const std::uint32_t each : {busy, timed, other, empty}) {
    driver.send(beats.create_cq(each, beats.largest_log2()));
  }
  // First each has the unit to itself, so that the timer is judged against what an input takes.
  for (std::uint32_t i = 0; i < 64; ++i) {
    driver.settle();
    driver.wait(beats.below(16));
    driver.send(i % 8 == 0 ? beats.arm(timed) : beats.completion(timed));
    driver.wait(2 * Cycle{kFloodTimer} + beats.below(16));
    driver.send(Beat(IndexReply{{absent, 0}, 0}));
  }
  const std::array<std::function<Beat(std::uint32_t)>, 8> kinds{
      [&](std::uint32_t) { return beats.completion(busy); },
      [&](std::uint32_t i) { return beats.completion(i % 2 == 0 ? busy : absent); },
      [&](std::uint32_t) { return beats.completion(absent); },
      [&](std::uint32_t) { return beats.ring(0); },
      [&](std::uint32_t i) { return beats.ring(i % qps); },
      [&](std::uint32_t) { return beats.doorbell(ObjectKind::cq, busy, 31); },
      [&](std::uint32_t) { return beats.doorbell(ObjectKind::qp, 0, 24); },
      [&](std::uint32_t) { return beats.arm(empty); }};
  for (const auto& flood : kinds) {
    driver.settle();
    driver.stall(bit_of(Stream::work));
    for (std::uint32_t qp = 0; qp < 2 * qps; ++qp) {
      driver.send(beats.ring(qp % qps + qp / qps * build.limits.qps));
    }
    driver.send(beats.arm(timed));
    driver.wait(kFloodTimer);
    driver.send(beats.completion(timed));

    for (std::uint32_t i = 0; i < kFloodBeats; ++i) driver.offer(flood(i));
    driver.wait(kFloodTimer / 2);
    driver.stall(0);
    driver.offer(beats.completion(other));
    driver.offer(beats.arm(other));
    driver.offer(Beat(IndexReply{{absent, 0}, 0}));
    driver.wait(kFloodTimer);
    driver.offer(beats.setup(ObjectKind::srq, 0));
  }
}

// Every QP and SRQ exists, and every one of their queues waits in the ready FIFO at once.
void ready_fifo(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  const std::array tables{std::pair{ObjectKind::qp, build.limits.qps},
                          std::pair{ObjectKind::srq, build.limits.srqs}};
  for (const auto& [kind, limit] : tables) {
    for (std::uint32_t handle = 0; handle < limit; ++handle) driver.send(beats.setup(kind, handle));
  }
  driver.settle();
  const std::vector<std::uint32_t> order = beats.shuffled(beats.queues());
  const std::uint32_t few = std::min(beats.queues() - 1, 300U);
  // A short round first, so that the pointers wrap in the middle of the full one.
  for (const std::uint32_t count : {few, beats.queues()}) {
    driver.stall(bit_of(Stream::work));
    for (std::uint32_t i = 0; i < count; ++i) driver.send(beats.ring(order[i]));
    // The first have left the FIFO for the output's registers, and can join it again.
    for (std::uint32_t i = 0; i < few; ++i) driver.send(beats.ring(order[i]));
    driver.wait(kLongestWait);
    driver.stall(0);
    for (std::uint32_t i = 0; i < few; ++i) driver.send(beats.ring(beats.below(beats.queues())));
    driver.settle();
  }

  // Steps in a row on entries that are one bit apart must not be forwarded to each other.
  driver.stall(bit_of(Stream::work));
  for (std::uint32_t i = 0; i < 4 * few; ++i) {
    const std::uint32_t queue = i < few ? 2 * build.limits.qps + beats.below(build.limits.srqs)
                                        : beats.below(beats.queues());
    driver.send(beats.ring(queue));
    driver.send(beats.ring(beats.one_bit_from(queue, beats.queues())));
  }
  driver.stall(0);
  driver.settle();

  for (const auto& [kind, limit] : tables) {
    for (std::uint32_t i = 0; i < limit / 4; ++i) {
      driver.send(beats.setup(kind, beats.below(limit), false));
    }
  }
  driver.settle();
  for (const std::uint32_t queue : order) {
    UarWrite write = beats.ring(queue).uar();
    // Some miss the owner or the handle by one bit.
    if (random.chance(0.05)) write.page ^= 1U << beats.below(32);
    if (random.chance(0.05)) write.data ^= 1U << beats.below(24);
    write.page %= build.limits.uar_pages;
    driver.send(Beat(write));
  }
}

// Every CQ exists, and more events come than there are timers.
void timer_pool(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  const std::uint32_t cqs = build.limits.cqs;
  for (std::uint32_t cq = 0; cq < cqs; ++cq) {
    driver.send(beats.create_cq(cq, 2 + beats.below(beats.largest_log2() + 1), random.chance(0.2)));
  }
  // A short round first, so that the pointers wrap in the middle of the full ones.
  const std::uint32_t many = std::max(cqs, build.timers + 2);
  for (const std::uint32_t events : {build.timers / 3 + 1, many, many}) {
    for (std::uint32_t left = events; left > 0;) {
      std::vector<std::uint32_t> order = beats.shuffled(cqs);
      order.resize(std::min(left, cqs));
      left -= static_cast<std::uint32_t>(order.size());
      driver.settle();
      for (const std::uint32_t cq : order) driver.send(beats.arm(cq));
      driver.settle();
      for (const std::uint32_t cq : order) driver.send(beats.completion(cq));
      // A second event ends the delay, and leaves the timer in use.
      for (const std::uint32_t cq : order) {
        if (left > 0 || random.chance(0.3)) driver.send(beats.completion(cq));
      }
    }
    driver.wait(pool_time(build.timers));
  }
  // Steps in a row on entries that are one bit apart must not be forwarded to each other.
  for (std::uint32_t i = 0; i < 1000; ++i) {
    const std::uint32_t cq = beats.below(cqs);
    driver.send(beats.completion(cq));
    driver.send(beats.completion(beats.one_bit_from(cq, cqs)));
  }
}

// One notification stands for as many events as the count allows.
void event_count(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  driver.send(beats.create_cq(0, beats.largest_log2()));
  driver.settle();
  driver.send(beats.arm(0));
  driver.settle();
  for (std::uint32_t i = 0; i < (1U << 16) + 2; ++i) driver.send(beats.completion(0));
}

// One handle's generation goes round twice, and the last CQ to have it waits for a long timer.
void generations(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  const std::uint32_t cq = beats.below(build.limits.cqs);
  for (std::uint32_t i = 0; i < 2 * kCqGenerations + 1; ++i) {
    driver.send(beats.create_cq(cq, 0));
    driver.settle();
    // A token that is one bit from this generation's frees nothing.
    const std::uint32_t near = (i + 1) % kCqGenerations ^ 1U << i % 6;
    driver.send(beats.completion(cq));
    driver.send(Beat(IndexReply{{cq, near * kReadPurposes}, 2}));
    driver.send(beats.completion(cq));
    driver.settle();
  }
  driver.send(beats.arm(cq));
  driver.send(beats.completion(cq));
  driver.wait(kLongTimer + 10 * kLongestWait);
}

// A ring fills on each of two laps, wraps, finds room when it looks full, and then overflows.
void fill_ring(Driver& driver, Beats& beats, std::uint32_t cq, std::uint32_t size_log2) {
  const std::uint64_t size = std::uint64_t{1} << size_log2;
  const auto complete = [&](std::uint64_t count, bool last_solicited) {
    for (; count > 0; --count) driver.send(beats.completion(cq, last_solicited && count == 1));
    driver.settle();
  };
  const auto arm_at = [&](std::uint64_t consumer) {
    driver.set_consumer(cq, consumer);
    driver.send(beats.arm_solicited(cq));
    driver.settle();
  };
  driver.send(beats.create_cq(cq, size_log2));
  driver.settle();
  driver.set_consumer(cq, 0);
  // An arm crosses the last entry of one lap, which is unread, and the first of the next, which is.
  complete(size, true);
  arm_at(size - 1);
  driver.set_consumer(cq, size);
  complete(1, true);
  arm_at(size + 1);

  complete(size, false);
  driver.set_consumer(cq, size + 2);
  complete(2, false);
  // An index that has wrapped is believed, and those just behind it and ahead of the ring are not.
  for (const std::uint64_t consumer : {2 * size + 1, 2 * size, 2 * size + 3}) {
    driver.send_reply(cq, consumer);
  }
  driver.settle();
}

void smaller_rings(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  for (std::uint32_t size_log2 = 0; size_log2 < beats.largest_log2(); ++size_log2) {
    fill_ring(driver, beats, beats.below(build.limits.cqs), size_log2);
  }
}

void largest_ring(Driver& driver, Random& random, const RtlBuild& build) {
  Beats beats(random, build.limits);
  fill_ring(driver, beats, build.limits.cqs - 1, beats.largest_log2());
}

template <std::uint32_t Count, std::uint32_t Cycles>
Moderation fixed_moderation(std::uint32_t timers) {
  return {Count, Cycles, timers};
}

Moderation pool_moderation(std::uint32_t timers) { return {2, pool_time(timers), timers}; }

constexpr std::array kDirectedTests{
    DirectedTest{"floods", fixed_moderation<0, kFloodTimer>, floods},
    DirectedTest{"a full ready FIFO", fixed_moderation<0, 0>, ready_fifo},
    DirectedTest{"a full timer pool", pool_moderation, timer_pool},
    DirectedTest{"the highest count", fixed_moderation<65535, kLongestTimer>, event_count},
    DirectedTest{"no count", fixed_moderation<0, kLongestTimer>, event_count},
    DirectedTest{"generations", fixed_moderation<0, kLongTimer>, generations},
    DirectedTest{"full rings", fixed_moderation<0, 0>, smaller_rings},
    DirectedTest{"the largest ring", fixed_moderation<0, 0>, largest_ring}};

}  // namespace

const DirectedTest* directed_test(std::uint64_t seed) {
  const std::uint64_t number = seed % kSeedsPerRound - kFirstDirectedSeed;
  return number < kDirectedTests.size() ? &kDirectedTests[number] : nullptr;
}

}  // namespace pvrdma::cosim
