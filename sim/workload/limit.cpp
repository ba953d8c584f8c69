#include "sim/workload/limit.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/system/rack.h"
#include "sim/workload/layout.h"
#include "sim/workload/remedies.h"

namespace pvrdma::sim {
namespace {

/// A resource that is busy for this share of the time is what the windows before it wait for.
constexpr double kSaturated = 0.88;
constexpr double kAlwaysBusy = 0.98;
/// A window that keeps QPs waiting for this share of the time is too small.
constexpr double kOftenFull = 0.12;
/// A limit this near the tightest would take over before the throughput had gained much.
constexpr double kTie = 0.95;

struct Suspect {
  std::string resource;
  std::string at;
  double share = 0;
  std::string remedy;  ///< Empty if every setting that would lift it is at the end of its range.
};

class Diagnosis {
 public:
  Diagnosis(const Result& result, const Channel& channel, const SystemParams& params,
            const std::string& flow_prefix)
      : result_(result),
        channel_(channel),
        params_(params),
        remedies_(channel, params, flow_prefix) {}

  /// From the wire inward, since a full window is a cause only if nothing behind it is full.
  Limit limit() const {
    std::vector<Suspect> suspects = losses();
    const std::vector<Suspect> busy = resources();
    const auto is_saturated = [](const Suspect& each) { return each.share >= kSaturated; };
    std::ranges::copy_if(busy, std::back_inserter(suspects), is_saturated);
    const std::vector<Suspect> full = windows();
    // The posting core is before every window, so what queues at one is not waiting for that core.
    const auto is_poster = [this](const Suspect& each) {
      return each.resource == "cpu" && each.at == node_name(channel_.src) &&
             each.share < kAlwaysBusy;
    };
    if (!full.empty()) std::erase_if(suspects, is_poster);
    const std::size_t saturated = suspects.size();
    suspects.insert(suspects.end(), full.begin(), full.end());
    if (saturated == 0) {
      Suspect depth = requests_in_flight();
      if (!depth.remedy.empty() || busy.empty()) suspects.push_back(std::move(depth));
      if (suspects.empty()) suspects.push_back(busy.front());
    }

    const Suspect& first = suspects.front();
    Limit limit{first.resource, first.at, first.remedy};
    if (limit.remedy.empty() && saturated != 0)
      limit.remedy = remedies_.for_resource(first.resource, first.at);
    if (limit.remedy.empty() && !Remedies::is_trunk(first.at))
      limit.remedy = remedies_.shorter_round_trip();
    for (std::size_t i = 1; i < suspects.size(); ++i) {
      const bool is_near = i < saturated ? suspects[i].share >= kTie * std::min(first.share, 1.0)
                                         : saturated == 0 || first.share < kTie;
      const std::string& name = suspects[i].resource;
      if (is_near && name != limit.resource && std::ranges::count(limit.ties, name) == 0)
        limit.ties.push_back(name);
    }
    return limit;
  }

  Limit limit_of_many() const {
    if (const std::vector<Suspect> lossy = losses(); !lossy.empty())
      return {lossy.front().resource, lossy.front().at, lossy.front().remedy};
    const std::vector<Suspect> busy = resources();
    const std::string first_node = node_name(channel_.src);
    if (busy.empty() || busy.front().share < kSaturated) {
      const double paced = wait_share("qp.wait_ps.pace", 1);
      if (paced >= kOftenFull && channel_.shape.rate_limit != 0)
        return {"rate_limit", first_node, remedies_.higher_rate_limit()};
      if (paced >= kOftenFull)
        return {"congestion control", first_node, remedies_.bolder_control(channel_.src)};
    }
    // Its ranks or pairs take turns at being the busiest, so none need be saturated.
    if (!busy.empty() && (busy.front().share >= kOftenFull || moves_bulk()))
      return {busy.front().resource, busy.front().at, busy.front().remedy};
    return {"round trips", first_node, remedies_.shorter_round_trip()};
  }

 private:
  bool moves_bulk() const { return result_.bytes >= (1 << 20); }

  double counter(const std::string& name) const {
    const auto found = result_.counters.find(name);
    return found == result_.counters.end() ? 0 : static_cast<double>(found->second);
  }
  /// The share of the time for which each of `among` waited.
  double wait_share(const std::string& name, std::uint64_t among) const {
    return counter(name) / (result_.duration_ns * kNanosecond * static_cast<double>(among));
  }

  std::vector<Suspect> losses() const {
    const double lost = counter("roce.retransmits") + static_cast<double>(result_.lost);
    const bool costly = lost > 0.03 * counter("roce.tx_packets") || counter("roce.timeouts") > 0;
    if (!costly) return {};
    if (counter("switch.dropped") + counter("link.rx_dropped") > 0)
      return {{"drops", "switch.port." + std::to_string(channel_.dst), 1, remedies_.no_drops()}};
    if (std::string remedy = remedies_.fewer_faults(); !remedy.empty())
      return {{"link faults", node_name(channel_.src), 1, std::move(remedy)}};
    if (counter("roce.rnr_naks") + counter("roce.datagrams_dropped") == 0) return {};
    return {{"receives", node_name(channel_.dst), 1, remedies_.more_receives()}};
  }

  /// The busiest first.
  std::vector<Suspect> resources() const {
    std::vector<Suspect> all;
    for (const ResourceUse& use : result_.resources) {
      Suspect& suspect = all.emplace_back(Suspect{use.name, use.component, use.utilisation});
      if (use.name != "qp.atomic_unit") continue;
      // Each QP and each address has one atomic under way at most, however many locks there are.
      const std::uint64_t locks = params_.node(channel_.dst).adapter.qp.atomic_locks;
      const std::uint64_t places = Layout(channel_).places();
      const std::uint64_t possible = std::min(channel_.qps, places != 0 ? places : channel_.qps);
      if (!channel_.is_atomic() || possible > locks) continue;
      suspect.resource = possible == channel_.qps ? "atomics of one QP" : "atomics on one address";
      suspect.share *= static_cast<double>(locks) / static_cast<double>(possible);
      suspect.remedy = remedies_.shorter_atomics();
    }
    std::ranges::stable_sort(all, std::greater(), &Suspect::share);
    // Working out a remedy takes time, and a scenario has thousands of results.
    if (!all.empty() && all.front().remedy.empty())
      all.front().remedy = remedies_.for_resource(all.front().resource, all.front().at);
    return all;
  }

  std::vector<Suspect> windows() const {
    const std::uint32_t sender = channel_.fetches() ? channel_.dst : channel_.src;
    const std::uint32_t receiver = channel_.fetches() ? channel_.src : channel_.dst;
    const std::uint64_t qps = channel_.qps;
    const std::uint64_t engines = std::min(qps, params_.node(sender).adapter.qp.send_engines);
    std::vector<Suspect> all;
    const auto add = [&](const char* name, std::uint32_t node, double share, const auto& remedy) {
      if (share >= kOftenFull) all.push_back({name, node_name(node), share, remedy()});
    };
    const auto add_setting = [&](const char* key, std::uint32_t node, double share) {
      add(key, node, share, [&] { return remedies_.doubled(key, node); });
    };
    add_setting("pcie.posted_data", receiver, wait_share("pcie.wait_ps.posted_data", 1));
    add_setting("pcie.posted_headers", receiver, wait_share("pcie.wait_ps.posted_headers", 1));
    add_setting("qp.rx_buffer", receiver, wait_share("qp.wait_ps.rx_buffer", 1));
    add_setting("qp.tx_buffer", sender, wait_share("qp.wait_ps.tx_buffer", engines));
    const double paced = wait_share("qp.wait_ps.pace", qps);
    if (channel_.shape.rate_limit != 0)
      add("rate_limit", sender, paced, [&] { return remedies_.higher_rate_limit(); });
    if (params_.node(sender).adapter.qp.cc.algorithm != kNoControl)
      add("congestion control", sender, paced, [&] { return remedies_.bolder_control(sender); });
    if (const double own = wait_share("qp.wait_ps.own_costs", qps); own > 0.8)
      add("costs of one QP", sender, own, [&] { return remedies_.cheaper_qp(sender); });
    if (channel_.fetches() && channel_.depth > channel_.outstanding) {
      add("device.max_rd_atomic", channel_.src, wait_share("qp.wait_ps.read_limit", qps),
          [&] { return remedies_.more_reads(); });
    }
    if (channel_.verb == Verb::send) {
      add("receives", channel_.dst,
          wait_share("qp.wait_ps.credit", qps) + wait_share("qp.wait_ps.rnr", qps),
          [&] { return remedies_.more_receives(); });
    }
    add_setting("qp.wqe_prefetch", channel_.src, wait_share("qp.wait_ps.prefetch", qps));
    return all;
  }

  /// The last limit of any closed loop: its requests in flight over their round trip.
  Suspect requests_in_flight() const {
    const LoadShape& shape = channel_.shape;
    const bool by_window = shape.window != 0 &&
                           shape.window < channel_.qps_of(0) * channel_.depth &&
                           (shape.access != Access::zipf || shape.window <= channel_.depth);
    const std::uint64_t in_flight =
        by_window ? shape.window * shape.threads : channel_.qps * channel_.depth;
    const bool fills = result_.completed > in_flight;
    return {by_window ? "window" : "depth", node_name(channel_.src), 1,
            !fills ? "" : (by_window ? remedies_.wider_window() : remedies_.deeper_queues())};
  }

  const Result& result_;
  const Channel& channel_;
  const SystemParams& params_;
  Remedies remedies_;
};

bool has_a_limit(const Result& result) {
  const bool keeps_up = result.load && !result.load->saturated;
  return result.rate_mpps && result.completed != 0 && !keeps_up;
}

}  // namespace

std::optional<Limit> limit_of(const Result& result, const Channel& channel,
                              const SystemParams& params, const std::string& flow_prefix) {
  if (!has_a_limit(result)) return std::nullopt;
  return Diagnosis(result, channel, params, flow_prefix).limit();
}

std::optional<Limit> limit_of_many(const Result& result, const Channel& channel,
                                   const SystemParams& params, const std::string& flow_prefix) {
  if (!has_a_limit(result)) return std::nullopt;
  return Diagnosis(result, channel, params, flow_prefix).limit_of_many();
}

}  // namespace pvrdma::sim
