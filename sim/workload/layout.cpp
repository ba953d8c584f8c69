#include "sim/workload/layout.h"

#include <algorithm>
#include <bit>

#include "model/abi/registers.h"
#include "model/abi/work.h"
#include "sim/workload/pattern.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kCacheLine = 64;
constexpr std::uint64_t kLeastSources = 7;

std::uint64_t whole_pages(std::uint64_t size) {
  return std::max<std::uint64_t>(1, (size + abi::kPageSize - 1) / abi::kPageSize) * abi::kPageSize;
}

/// So that no message crosses more page boundaries than it must.
std::uint64_t packed(std::uint64_t size) {
  return size > abi::kPageSize ? whole_pages(size) : std::bit_ceil(std::max(size, kCacheLine));
}

}  // namespace

Layout::Layout(const Channel& channel) : qps_(channel.qps) {
  const std::uint64_t size = channel.max_size() + (channel.is_datagram() ? abi::kGrhSize : 0);
  const std::uint64_t working_set = channel.shape.working_set;
  const bool draws = working_set != 0 && channel.shape.access != Access::sequential;
  if (draws || working_set >= qps_ * whole_pages(size)) {
    stride_ = whole_pages(size);
    if (stride_ % kPatternPeriod == 0) stride_ += abi::kPageSize;
    sink_slots_ = std::max<std::uint64_t>(1, working_set / (qps_ * stride_));
  } else {
    stride_ = packed(size);
  }
  per_region_ = kRegionSize / stride_;
  source_step_ = stride_;
  if (draws) {
    source_slots_ = places_ = std::max<std::uint64_t>(1, working_set / stride_);
    shares_sink_ = channel.verb == Verb::write || channel.verb == Verb::read;
    if (channel.is_atomic()) sink_slots_ = 1;
  } else if (channel.is_atomic() || (working_set != 0 && qps_ * sink_slots_ > 1)) {
    source_slots_ = qps_ * sink_slots_;
  } else {
    source_slots_ = kLeastSources;
    source_step_ = std::min<std::uint64_t>(stride_, abi::kPageSize);
  }
}

std::uint64_t Layout::cycle() const {
  return std::max(sink_slots_, (source_slots_ + qps_ - 1) / qps_);
}

}  // namespace pvrdma::sim
