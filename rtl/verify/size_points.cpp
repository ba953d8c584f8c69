#include "rtl/verify/size_points.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace pvrdma::cosim {
namespace {

std::array<std::uint32_t, 3> table_sizes(const SliceLimits& limits) {
  return {limits.qps, limits.cqs, limits.srqs};
}

}  // namespace

void SizePoints::observe(const Pins& pins, const Scoreboard& scoreboard) {
  most_waiting_ = std::max<std::uint64_t>(most_waiting_, scoreboard.doorbells().waiting());
  most_timers_ = std::max<std::uint64_t>(most_timers_, scoreboard.cqs().timers_running());
  for (const Beat& beat : scoreboard.decided()) {
    const std::optional<Entry> entry = entry_of(beat);
    if (!entry || beat.stream == Stream::reject) continue;
    if (beat.stream == Stream::cqe && beat.fields[2] != 0) continue;
    const auto kind = static_cast<std::size_t>(entry->kind);
    handle_widths_[kind] |= std::uint64_t{1} << std::bit_width(entry->handle);
    if (entry->handle + 1 == table_sizes(build_.limits)[kind]) last_handle_[kind] = true;
    if (entry->kind == ObjectKind::cq)
      observe_cq(beat, pins, scoreboard.cqs().state(entry->handle));
  }
}

void SizePoints::observe_cq(const Beat& beat, const Pins& pins, const CqUnit::Cq& cq) {
  most_delayed_ = std::max<std::uint64_t>(most_delayed_, cq.delayed);
  if (beat.stream == Stream::cqe) {
    if (pins.cq_step == CqStep::reply) room_ |= cq.size;
    if (cq.index_at(cq.written) == 0) wrapped_ |= cq.size;
  } else if (beat.stream == Stream::read) {
    highest_generation_ = std::max<std::uint64_t>(highest_generation_, cq.generation);
    const auto purpose = static_cast<ReadPurpose>(beat.read().token % kReadPurposes);
    if (purpose == ReadPurpose::full) full_ |= cq.size;
  } else if (beat.stream == Stream::fault && cq.overflowed) {
    overflowed_ |= cq.size;
  }
}

void SizePoints::add_to(CoverPoints::Counts& counts) const {
  const auto point = [&](std::string_view what, std::uint64_t size, bool hit) {
    counts[fmt::format("{}.{}.{}", build_.name, what, size)] += hit ? 1 : 0;
  };
  for (std::uint32_t size = 1; size != 0 && size <= build_.limits.cq_entries; size *= 2) {
    point("ring_full", size, (full_ & size) != 0);
    point("ring_full_then_room", size, (room_ & size) != 0);
    point("ring_wraps", size, (wrapped_ & size) != 0);
    point("ring_overflows", size, (overflowed_ & size) != 0);
  }
  const auto levels = [&](std::string_view what, std::uint64_t most, std::uint64_t limit) {
    for (std::uint64_t level = 1; level + 1 < limit; level *= 2)
      point(what, level + 1, most > level);
    point(what, limit, most >= limit);
  };
  levels("queues_waiting", most_waiting_,
         2 * std::uint64_t{build_.limits.qps} + build_.limits.srqs);
  levels("timers_running", most_timers_, build_.timers);
  levels("events_delayed", most_delayed_, (1U << 16) - 1);
  levels("generation", highest_generation_, kCqGenerations - 1);
  for (std::size_t kind = 0; kind < kObjectKindNames.size(); ++kind) {
    const std::uint32_t last = table_sizes(build_.limits)[kind] - 1;
    const auto widest = static_cast<unsigned>(std::bit_width(last));
    for (unsigned width = 0; width <= widest; ++width) {
      point(fmt::format("{}_handle_bits", kObjectKindNames[kind]), width,
            (handle_widths_[kind] >> width & 1U) != 0);
    }
    point(fmt::format("{}_handle", kObjectKindNames[kind]), last, last_handle_[kind]);
  }
}

}  // namespace pvrdma::cosim
