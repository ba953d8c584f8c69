#include "sim/workload/traffic_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/core/input_error.h"
#include "sim/workload/size_mix.h"

namespace pvrdma::sim {
namespace {

/// A load that goes on for longer is taken to use all its pairs, and is not drawn to its end twice.
constexpr std::uint64_t kMostSurveyed = 1'000'000;
constexpr std::uint64_t kUsualQpsOfANode = 1024;
constexpr std::uint64_t kMostUsualQps = 256;

/// The Poisson processes of all sources, as one.
class PoissonTransfers {
 public:
  PoissonTransfers(const Traffic& traffic, const FlowPlan& flow, const SystemParams& params,
                   std::uint64_t seed)
      : destinations_(traffic.destinations),
        sizes_(flow.channel.sizes),
        round_(flow.round),
        priority_(flow.channel.shape.priority),
        random_(seed, "transfers of " + flow.channel.name),
        at_(round_.delay) {
    if (sizes_.mean() == 0) throw InputError("a load needs a size above zero");
    double rate = 0;
    for (const std::uint32_t src : traffic.sources) {
      if (traffic.sources.size() > 1 && destinations_ == std::vector{src}) continue;
      sources_.push_back(src);
      rate += traffic.load * static_cast<double>(params.node(src).link.rate) / (8 * sizes_.mean());
      rates_.push_back(rate);
    }
  }

  std::optional<Transfer> operator()() {
    const double gap = random_.exponential() / rates_.back() * kSecond;
    at_ = std::min(kEndOfTime, at_ + static_cast<Time>(std::min<double>(gap, kEndOfTime)));
    if (drawn_ == round_.warmup && round_.duration != kNever) ends_at_ = at_ + round_.duration;
    if (drawn_ == round_.warmup + round_.count || at_ >= ends_at_) return std::nullopt;
    ++drawn_;
    const auto source =
        std::upper_bound(rates_.begin(), rates_.end() - 1, random_.uniform() * rates_.back());
    Transfer transfer{at_, sources_[source - rates_.begin()], 0, priority_, sizes_.draw(random_)};
    do {
      transfer.dst = destinations_[random_.below(destinations_.size())];
    } while (transfer.dst == transfer.src && destinations_.size() > 1);
    return transfer;
  }

 private:
  std::vector<std::uint32_t> sources_;
  std::vector<double> rates_;  ///< Each is the sum up to its source.
  std::vector<std::uint32_t> destinations_;
  SizeMix sizes_;
  Round round_;
  std::uint64_t priority_;
  Random random_;
  Time at_;
  Time ends_at_ = kNever;
  std::uint64_t drawn_ = 0;
};

/// What each pair of nodes will carry.
class Survey {
 public:
  struct Pair {
    Transfer largest;
    std::uint64_t smallest = kMaxMessageSize;
    std::uint64_t transfers = 0;
  };

  void add(const Transfer& transfer, std::uint64_t times = 1) {
    const auto [entry, is_new] = pairs.try_emplace(
        TrafficPlan::key_of(transfer.src, transfer.dst, transfer.priority), Pair{transfer});
    if (pairs.size() > kMaxPairs)
      throw InputError(fmt::format("it joins over {} pairs of nodes", kMaxPairs));
    if (is_new) busiest = std::max({busiest, ++pairs_at_[transfer.src], ++pairs_at_[transfer.dst]});
    Pair& pair = entry->second;
    pair.largest.size = std::max(pair.largest.size, transfer.size);
    pair.smallest = std::min(pair.smallest, transfer.size);
    pair.transfers += times;
    transfers += times;
  }

  void add_all_of(const Traffic& load, const Channel& channel) {
    for (const std::uint32_t src : load.sources) {
      for (const std::uint32_t dst : load.destinations) {
        if (src == dst && load.sources.size() * load.destinations.size() > 1) continue;
        for (const std::uint64_t size : {channel.min_size(), channel.max_size()})
          add({0, src, dst, channel.shape.priority, size}, kMaxRequests);
      }
    }
  }

  std::map<std::uint64_t, Pair> pairs;
  std::uint64_t transfers = 0;
  std::uint64_t busiest = 0;  ///< The most pairs that one node is in.

 private:
  std::map<std::uint32_t, std::uint64_t> pairs_at_;
};

Flow one_at_a_time(const Traffic& traffic) {
  Flow flow = traffic.flow;
  flow.src = traffic.open ? 0 : traffic.sources.front();
  flow.dst = traffic.open ? 0 : traffic.destinations.front();
  flow.qps = std::max<std::uint64_t>(flow.shape.threads, 1);
  flow.depth = 1;
  return flow;
}

}  // namespace

FlowPlan TrafficPlan::pattern_of(const Traffic& traffic, std::uint32_t nodes,
                                 const SystemParams& params) {
  return {one_at_a_time(traffic), nodes, params, false};
}

TrafficPlan::TrafficPlan(const Traffic& traffic, std::uint32_t nodes, const SystemParams& params,
                         std::uint64_t seed)
    : flow(pattern_of(traffic, nodes, params)), load(traffic.load), open(traffic.open) {
  if (!open) {
    open = [start = PoissonTransfers(traffic, flow, params, seed)] {
      return Traffic::Reader(start);
    };
  }
  Survey survey;
  const Traffic::Reader read = open();
  while (const std::optional<Transfer> transfer = read()) {
    survey.add(*transfer);
    if (traffic.open || survey.transfers < kMostSurveyed) continue;
    survey.add_all_of(traffic, flow.channel);
    break;
  }
  if (survey.pairs.empty()) throw InputError("its first message would come after the end of time");
  if (traffic.open) {
    if (survey.transfers <= flow.round.warmup) {
      throw InputError(fmt::format("a warm-up of {} leaves nothing of its {} flows",
                                   flow.round.warmup, survey.transfers));
    }
    flow.round.count = survey.transfers - flow.round.warmup;
  }

  const std::uint64_t qps = traffic.qps.value_or(
      std::clamp<std::uint64_t>(kUsualQpsOfANode / survey.busiest, 1, kMostUsualQps));
  check_range("the number of QPs", qps, 1, 65533);
  for (const auto& [key, pair] : survey.pairs) {
    Flow own = one_at_a_time(traffic);
    own.src = pair.largest.src;
    own.dst = pair.largest.dst;
    own.shape.priority = pair.largest.priority;
    own.sizes = {{pair.smallest, std::min(pair.largest.size, kMaxMessageSize)}};
    own.qps = std::max(std::min(qps, pair.transfers), own.qps);
    Channel& channel = pairs.emplace_back(FlowPlan(own, nodes, params, false).channel);
    channel.is_one_of_many = true;
    if (!channel.is_datagram()) channel.rx_depth = 4;
  }
  flow.channel = pairs.front();
  flow.channel.qps = std::ranges::max(pairs, {}, &Channel::qps).qps;
}

}  // namespace pvrdma::sim
