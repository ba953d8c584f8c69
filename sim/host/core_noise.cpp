#include "sim/host/core_noise.h"

#include <algorithm>

namespace pvrdma::sim {
namespace {

bool happens(const StallParams& stalls) { return stalls.rate != 0 && stalls.time != 0; }

/// SplitMix64's finaliser.
std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

}  // namespace

bool CoreNoise::exists(const CpuParams& params) {
  return params.jitter != 0 || happens(params.stalls) || happens(params.pauses);
}

CoreNoise::CoreNoise(const CpuParams& params, std::uint64_t seed, std::string_view core)
    : random_(seed, core), jitter_(params.jitter) {
  const auto kind_of = [this](const StallParams& stalls) {
    return Kind{happens(stalls) ? kSecond / stalls.rate : 0, stalls.time, random_.bits()};
  };
  kinds_ = {kind_of(params.stalls), kind_of(params.pauses)};
}

CoreNoise::Stall CoreNoise::Kind::in_period(std::uint64_t index) const {
  const Time start = index * period + scrambled(salt + index) % (period - length);
  return {start, start + length};
}

CoreNoise::Stall CoreNoise::Kind::next(Time at) const {
  if (period == 0) return {kNever, kNever};
  const Stall own = in_period(at / period);
  return own.end > at ? own : in_period(at / period + 1);
}

Time CoreNoise::running_from(Time at) const { return finish(at, 0); }

Time CoreNoise::finish(Time start, Time work) const {
  for (;;) {
    const Stall stall =
        std::ranges::min(kinds_[0].next(start), kinds_[1].next(start), {}, &Stall::start);
    if (stall.start > start + work) return start + work;
    work -= stall.start - std::min(stall.start, start);
    start = stall.end;
  }
}

std::optional<CoreNoise::Stall> CoreNoise::last_stall(Time at) const {
  std::optional<Stall> last;
  for (const Kind& kind : kinds_) {
    if (kind.period == 0) continue;
    const std::uint64_t index = at / kind.period;
    Stall stall = kind.in_period(index);
    if (stall.end > at && index > 0) stall = kind.in_period(index - 1);
    if (stall.end <= at && (!last || stall.end > last->end)) last = stall;
  }
  return last;
}

}  // namespace pvrdma::sim
