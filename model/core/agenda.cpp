#include "model/core/agenda.h"

#include <utility>

namespace pvrdma {

std::uint32_t Agenda::add_item() {
  constexpr std::uint32_t kItemsOfAFewHosts = 300;
  heap_.add_item();
  wheel_.add_item();
  if (items_ == kItemsOfAFewHosts) {
    boundary_ = 0;
    for (const AgendaKey key : std::exchange(soon_, {})) defer(key);
  }
  return items_++;
}

void Agenda::advance() {
  Time tick = heap_.next_due() - heap_.next_due() % AgendaWheel::kTick;
  if (wheel_.size() != 0) tick = std::min(tick, wheel_.first_tick(boundary_));
  boundary_ = tick + AgendaWheel::kTick;
  const auto earlier = static_cast<std::ptrdiff_t>(soon_.size());
  wheel_.take(tick, soon_);
  while (heap_.next_due() < boundary_) soon_.push_back(heap_.pop());
  std::rotate(soon_.begin(), soon_.begin() + earlier, soon_.end());
  // Hosts that are in step insert in order of number, so there is often nothing to sort.
  if (!std::is_sorted(soon_.rbegin(), soon_.rend())) std::sort(soon_.rbegin(), soon_.rend());
}

}  // namespace pvrdma
