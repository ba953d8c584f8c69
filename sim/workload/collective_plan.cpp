#include "sim/workload/collective_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

using Op = Collective::Op;
using Move = CollectivePlan::Move;

constexpr std::uint64_t kLargestCollective = 1 << 30;
/// Each rank's buffer is real memory.
constexpr std::uint64_t kMostBytesOfAllRanks = std::uint64_t{16} << 30;
/// A chain passes a broadcast on in pieces of this size. Larger messages of a tree go one by one.
constexpr std::uint32_t kPiece = 65536;

/// Of the shares of the ranks from `first` up to `end`, into the same place.
Move move_of_shares(const CollectivePlan& plan, std::uint32_t to, std::uint32_t first,
                    std::uint32_t end) {
  const std::uint32_t at = plan.share_at(first);
  return {to, at, at, plan.share_at(end) - at};
}

std::vector<Move> ring_moves(const CollectivePlan& plan, std::uint32_t rank) {
  const std::uint32_t ranks = plan.ranks();
  // With two halves under way, the link is busy while one of them is passed on.
  const std::uint32_t parts = plan.share_at(1) >= 2 * kPiece ? 2 : 1;
  std::vector<Move> moves;
  const auto go_round = [&](std::uint32_t first_share, bool adds) {
    for (std::uint32_t step = 0; step + 1 < ranks; ++step) {
      const std::uint32_t share = (first_share + ranks - step) % ranks;
      const Move whole = move_of_shares(plan, (rank + 1) % ranks, share, share + 1);
      for (std::uint32_t part = 0; part < parts; ++part) {
        const std::uint32_t skipped = whole.length * part / parts;
        const std::uint32_t at = whole.from_offset + skipped;
        const auto sent = static_cast<std::uint32_t>(moves.size());
        moves.push_back({whole.to, at, at, whole.length * (part + 1) / parts - skipped,
                         sent < parts ? 0 : sent - parts + 1, adds});
      }
    }
  };
  if (plan.collective.op != Op::allgather) go_round(rank + ranks - 1, true);
  if (plan.collective.op != Op::reduce_scatter) go_round(rank, false);
  return moves;
}

std::vector<Move> chain_moves(const CollectivePlan& plan, std::uint32_t rank) {
  const auto size = static_cast<std::uint32_t>(plan.collective.size);
  std::vector<Move> moves;
  for (std::uint32_t at = 0; at < size && rank + 1 < plan.ranks(); at += kPiece)
    moves.push_back(
        {rank + 1, at, at, std::min(kPiece, size - at), rank == 0 ? 0 : at / kPiece + 1});
  return moves;
}

std::vector<Move> direct_moves(const CollectivePlan& plan, std::uint32_t rank) {
  std::vector<Move> moves;
  for (std::uint32_t step = 1; step < plan.ranks(); ++step) {
    const std::uint32_t to = (rank + step) % plan.ranks();
    moves.push_back({to, plan.share_at(to), plan.share_at(rank), plan.share_at(1)});
  }
  return moves;
}

/// A binomial tree: a rank has those below it that differ only after its lowest set bit.
std::vector<Move> tree_moves(const CollectivePlan& plan, std::uint32_t rank) {
  const Op op = plan.collective.op;
  const std::uint32_t ranks = plan.ranks();
  const std::uint32_t span = rank == 0 ? std::bit_ceil(ranks) : 1U << std::countr_zero(rank);
  const std::uint32_t end = std::min(ranks, rank + span);
  const std::uint32_t children = op == Op::broadcast ? 0 : std::bit_width(end - rank - 1);
  std::vector<Move> moves;
  if (rank != 0 && op != Op::broadcast) {
    const bool gathers = op == Op::allgather;
    Move& up = moves.emplace_back(
        move_of_shares(plan, rank - span, gathers ? rank : 0, gathers ? end : ranks));
    up.after_receives = children;
    up.adds = !gathers;
  }
  const std::size_t first_down = moves.size();
  for (std::uint32_t half = span / 2; half != 0; half /= 2) {
    const std::uint32_t child = rank + half;
    if (child >= ranks) continue;
    Move down = op == Op::reduce_scatter
                    ? move_of_shares(plan, child, child, std::min(ranks, child + half))
                    : move_of_shares(plan, child, 0, ranks);
    down.after_receives = children + (rank == 0 ? 0 : 1);
    down.after_completions = moves.size() > first_down && moves.back().length > kPiece;
    moves.push_back(down);
  }
  return moves;
}

std::vector<Move> moves_of(const CollectivePlan& plan, std::uint32_t rank) {
  if (plan.collective.algorithm == Collective::Algorithm::tree) return tree_moves(plan, rank);
  if (plan.collective.op == Op::alltoall) return direct_moves(plan, rank);
  return plan.collective.op == Op::broadcast ? chain_moves(plan, rank) : ring_moves(plan, rank);
}

Collective checked(Collective collective, const SystemParams& params) {
  const std::uint64_t ranks = collective.ranks.size();
  if (ranks < 2) throw InputError("a collective needs two ranks or more");
  if (std::set(collective.ranks.begin(), collective.ranks.end()).size() != ranks)
    throw InputError("a node is listed twice");
  const bool has_shares = collective.op != Op::allreduce && collective.op != Op::broadcast;
  check_range("the size", collective.size, has_shares ? ranks : 1, kLargestCollective,
              has_shares ? "each rank has a share" : nullptr);
  if (has_shares) collective.size -= collective.size % ranks;
  if (params.moves_payload() && ranks * collective.size > kMostBytesOfAllRanks) {
    throw InputError(fmt::format("{} ranks of {} bytes need over 16 GiB; set sim.payload=off",
                                 ranks, collective.size));
  }
  if (collective.reduce_rate != 0 && collective.reduce_rate < 1'000'000)
    throw InputError("reduce_rate must be 0, or 1Mbps or more");
  if (collective.op != Op::alltoall) return collective;
  if (collective.algorithm == Collective::Algorithm::tree)
    throw InputError("an alltoall sends straight to each rank, and has no tree");
  if (ranks * (ranks - 1) / 2 > kMaxPairs)
    throw InputError(
        fmt::format("an alltoall of {} joins over {} pairs of nodes", ranks, kMaxPairs));
  return collective;
}

Flow flow_between(const Collective& collective, std::uint32_t rank, std::uint32_t other) {
  Flow flow = collective.flow;
  flow.src = collective.ranks[rank];
  flow.dst = collective.ranks[other];
  flow.verb = Verb::write;
  flow.sizes.clear();
  if (!flow.count && !flow.duration) flow.count = 1;
  return flow;
}

}  // namespace

CollectivePlan::CollectivePlan(const Collective& stated, std::uint32_t nodes,
                               const SystemParams& params)
    : collective(checked(stated, params)),
      flow(flow_between(collective, 0, 1), nodes, params, false) {
  // All ranks have the settings that the least able of them allows.
  for (std::uint32_t rank = 1; rank < ranks(); ++rank) {
    const Channel own = FlowPlan(flow_between(collective, rank, 0), nodes, params, false).channel;
    for (const auto field : {&Channel::mtu, &Channel::inline_size, &Channel::outstanding})
      flow.channel.*field = std::min(flow.channel.*field, own.*field);
  }
  for (std::uint32_t rank = 0; rank < ranks(); ++rank) {
    for (const Move& move : moves.emplace_back(moves_of(*this, rank)))
      ++connections[std::minmax(rank, move.to)];
  }
}

double CollectivePlan::bus_factor() const {
  const double others = 1 - 1.0 / ranks();
  if (collective.op == Op::broadcast) return 1;
  return collective.op == Op::allreduce ? 2 * others : others;
}

std::vector<Channel> CollectivePlan::channels() const {
  std::vector<Channel> all;
  for (const auto& connection : connections) {
    Channel& channel = all.emplace_back(flow.channel);
    channel.src = collective.ranks[connection.first.first];
    channel.dst = collective.ranks[connection.first.second];
    channel.shape.page_size = LoadShape{}.page_size;
  }
  return all;
}

}  // namespace pvrdma::sim
