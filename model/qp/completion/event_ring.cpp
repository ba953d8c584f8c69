#include "model/qp/completion/event_ring.h"

#include <fmt/core.h>

#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma {
namespace {

/// An entry for each of the most CQs or QPs that there can be, twice over.
constexpr std::size_t kMaxWaitingEvents = 1 << 17;
/// A driver that has not drained the ring by then gets another look only with the next entry.
constexpr Time kLongestRingRetry = 10 * kSecond;

}  // namespace

EventRing::EventRing(const Scope& scope, const std::string& name, DmaPort& dma,
                     InterruptLine& interrupts, abi::Vector vector, Time first_retry)
    : scope_(scope),
      name_(name),
      dma_(dma),
      interrupts_(interrupts),
      vector_(vector),
      first_retry_(first_retry),
      written_(scope, name + ".entries"),
      producer_signal_(scope.signal(name + ".producer", 16)),
      entry_signal_(scope.signal(name + ".entry", 32)),
      waiting_signal_(scope.signal(name + ".waiting", 18)) {}

void EventRing::attach(HostRing ring) {
  ring_ = std::move(ring);
  waiting_.clear();
  producer_ = consumer_ = 0;
  ++epoch_;
  reading_ = false;
  interrupt_after_ = 0;
  retry_alarm_.cancel();
}

void EventRing::push(std::uint64_t entry) {
  if (ring_.pages.empty()) return;
  if (waiting_.size() == kMaxWaitingEvents) {
    scope_.diagnose("event_lost",
                    fmt::format("{} is not drained, and the limit of {} entries wait", name_,
                                kMaxWaitingEvents),
                    now());
  } else {
    waiting_.push(entry);
  }
  retry_ = first_retry_;
  drain();
  if (!waiting_.empty()) read_consumer();
}

void EventRing::drain() {
  const abi::RingGeometry geometry = ring_.geometry;
  const std::uint32_t before = producer_;
  while (!waiting_.empty() && geometry.occupancy(producer_, consumer_) < geometry.entries) {
    const std::uint64_t entry = waiting_.pop();
    dma_.post(DmaPurpose::event_ring, ring_.entry_address(producer_++),
              abi::bytes_of(entry).first(ring_.stride));
    entry_signal_.set(static_cast<std::uint32_t>(entry), now());
    ++written_;
  }
  waiting_signal_.set(waiting_.size(), now());
  if (producer_ == before) return;
  const bool queued = dma_.post(DmaPurpose::event_ring, ring_.producer_address(),
                                abi::bytes_of(geometry.index(producer_)));
  producer_signal_.set(geometry.index(producer_), now());
  retry_ = first_retry_;
  if (queued) {
    interrupts_.write(vector_);
  } else if (std::exchange(interrupt_after_, dma_.writes_begun()) == 0) {
    dma_.await_write(interrupt_alarm_);
  }
}

// The message takes another socket, on which it could overtake the index.
void EventRing::interrupt_when_written() {
  if (dma_.writes_ended() < interrupt_after_) {
    dma_.await_write(interrupt_alarm_);
  } else if (std::exchange(interrupt_after_, 0) != 0) {
    interrupts_.write(vector_);
  }
}

void EventRing::read_consumer() {
  retry_alarm_.cancel();
  if (std::exchange(reading_, true)) return;
  dma_.fetch(DmaPurpose::event_ring, ring_.consumer_address(), sizeof(std::uint32_t),
             [this, epoch = epoch_](const DmaResult& result) {
               if (epoch == epoch_) on_consumer(result);
             });
}

void EventRing::on_consumer(const DmaResult& result) {
  reading_ = false;
  const abi::RingGeometry geometry = ring_.geometry;
  const auto index = abi::load<std::uint32_t>(result.data);
  if (!geometry.is_valid(index) || geometry.occupancy(producer_, index) > geometry.entries) {
    scope_.diagnose(
        "bad_ring_index",
        fmt::format("{}: cons_head is {}; it must be below {}, and at most {} behind prod_tail {}",
                    name_, index, 2 * geometry.entries, geometry.entries,
                    geometry.index(producer_)),
        now());
  } else if (result.ok) {
    consumer_ = index;
  }
  drain();
  // No doorbell announces free space.
  if (waiting_.empty() || retry_ > kLongestRingRetry) return;
  retry_alarm_.ring_by(now() + retry_);
  retry_ *= 2;
}

}  // namespace pvrdma
