#include "sim/workload/collective_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "sim/workload/pattern.h"

namespace pvrdma::sim {
namespace {

/// Eight at a time, with no carry from one to the next.
void add_bytes(std::uint8_t* sums, std::span<const std::uint8_t> more) {
  constexpr std::uint64_t kTopBits = 0x8080808080808080;
  std::size_t i = 0;
  for (std::uint64_t one = 0, other = 0; i + 8 <= more.size(); i += 8) {
    std::memcpy(&one, sums + i, 8);
    std::memcpy(&other, &more[i], 8);
    one = ((one & ~kTopBits) + (other & ~kTopBits)) ^ ((one ^ other) & kTopBits);
    std::memcpy(sums + i, &one, 8);
  }
  for (; i < more.size(); ++i) sums[i] += more[i];
}

template <typename Visit>
void for_each_page(std::uint64_t from, std::uint64_t to, Visit visit) {
  for (std::uint64_t at = from; at < to; at += kHostPageSize)
    visit(at, std::min<std::size_t>(kHostPageSize, to - at));
}

}  // namespace

CollectiveData::Area::Area(ProtectionDomain& domain, const CollectivePlan& plan,
                           SparseMemory::Filler read, Watch write)
    : buffer(Buffer::sparse(domain.driver().machine().memory, plan.collective.size,
                            std::countr_zero(plan.flow.channel.shape.page_size), std::move(read))),
      region(domain, buffer.address(), plan.collective.size) {
  buffer.forget_dma_writes();
  buffer.watch(std::move(write));
}

CollectiveData::CollectiveData(Testbed& testbed, const CollectivePlan& plan, Tally& tally)
    : plan_(plan), has_values_(testbed.system().params().moves_payload()) {
  for (std::uint32_t index = 0; index < plan.ranks(); ++index) {
    ProtectionDomain& domain = testbed.domain(plan.collective.ranks[index]);
    Rank& rank = ranks_.emplace_back();
    // In whole pages, as the device may reach them.
    if (has_values_) rank.values.resize((plan.collective.size / kHostPageSize + 1) * kHostPageSize);
    const auto landing = [&rank, &tally](bool adds) {
      return [&rank, &tally, adds](std::uint64_t offset, std::span<const std::uint8_t> bytes) {
        rank.landed += bytes.size();
        tally.landed_bytes += bytes.size();
        if (rank.values.empty()) return;
        if (adds) return add_bytes(&rank.values[offset], bytes);
        std::ranges::copy(bytes, &rank.values[offset]);
      };
    };
    const auto read_values = [&rank](std::uint64_t offset, std::span<std::uint8_t> bytes) {
      if (!rank.values.empty()) std::copy_n(&rank.values[offset], bytes.size(), bytes.data());
    };
    const auto read_input = [this, index](std::uint64_t offset, std::span<std::uint8_t> bytes) {
      std::ranges::copy(input(index, offset, bytes.size()), bytes.data());
    };
    rank.result.emplace(domain, plan, read_values, landing(false));
    rank.other.emplace(domain, plan, read_input, landing(true));
    testbed.continue_setup();
  }
}

std::span<const std::uint8_t> CollectiveData::input(std::uint32_t rank, std::uint64_t offset,
                                                    std::size_t length) const {
  return pattern_at(offset + std::uint64_t{113} * rank + 7919 * operation_, length);
}

void CollectiveData::refill() {
  ++operation_;
  for (std::uint32_t index = 0; index < ranks_.size(); ++index) {
    Rank& rank = ranks_[index];
    rank.landed = 0;
    if (!has_values_) continue;
    for_each_page(0, plan_.collective.size, [&](std::uint64_t at, std::size_t length) {
      std::ranges::copy(input(index, at, length), &rank.values[at]);
    });
  }
}

void CollectiveData::prepare(std::uint32_t rank, const CollectivePlan::Move& move,
                             SendRequest& request) const {
  const bool from_input = plan_.collective.op == Collective::Op::alltoall;
  const Area& source = from_input ? *ranks_[rank].other : *ranks_[rank].result;
  const Area& sink = move.adds ? *ranks_[move.to].other : *ranks_[move.to].result;
  request.sges = source.region.sge(move.from_offset, move.length);
  request.remote_address = sink.region.address(move.to_offset);
  request.rkey = sink.region.rkey();
}

std::vector<std::uint8_t> CollectiveData::sums() const {
  std::vector<std::uint8_t> all(
      std::min<std::uint64_t>(plan_.collective.size, kPatternPeriod + kHostPageSize));
  for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
    for_each_page(0, all.size(), [&](std::uint64_t at, std::size_t length) {
      const std::span<const std::uint8_t> own = input(rank, at, length);
      for (std::size_t i = 0; i < length; ++i) all[at + i] += own[i];
    });
  }
  return all;
}

std::optional<std::string> CollectiveData::check(std::uint64_t& verified) const {
  if (!has_values_) return std::nullopt;
  using Op = Collective::Op;
  const Op op = plan_.collective.op;
  const bool reduces = op == Op::allreduce || op == Op::reduce_scatter;
  const std::vector<std::uint8_t> summed = reduces ? sums() : std::vector<std::uint8_t>{};
  const auto expected = [&](std::uint32_t share, std::uint64_t at, std::uint64_t from,
                            std::size_t length) -> std::span<const std::uint8_t> {
    if (reduces) return std::span(summed).subspan(at % kPatternPeriod, length);
    return input(op == Op::broadcast ? 0 : share, from, length);
  };
  std::optional<std::string> wrong;
  for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
    for (std::uint32_t share = 0; share < ranks_.size(); ++share) {
      if (op == Op::reduce_scatter && share != rank) continue;
      const std::uint64_t first = plan_.share_at(share);
      const std::uint64_t origin = op == Op::alltoall ? plan_.share_at(rank) : first;
      for_each_page(first, plan_.share_at(share + 1), [&](std::uint64_t at, std::size_t length) {
        if (wrong) return;
        wrong = compare_payload(std::span(ranks_[rank].values).subspan(at, length),
                                expected(share, at, origin + at - first, length), at);
        if (!wrong) verified += length;
      });
      if (wrong) return fmt::format("in the result of rank {}, {}", rank, *wrong);
    }
  }
  return std::nullopt;
}

}  // namespace pvrdma::sim
