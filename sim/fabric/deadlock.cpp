#include "sim/fabric/deadlock.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {
namespace {

using Port = Switch::Port;

/// Where the bytes that came in by a port are queued.
struct Holding {
  const Port* out = nullptr;
  std::uint64_t bytes = 0;
};

class PausedQueues {
 public:
  PausedQueues(std::span<Port* const> trunk_ports, unsigned priority) : priority_(priority) {
    for (const Port* out : trunk_ports) {
      if (!out->cable.is_paused(priority) || !out->peer->pauses.is_pausing(priority)) continue;
      frozen_.push_back(out);
      const Fifo<QueuedFrame>& queue = out->cable.queues()[priority];
      for (std::size_t i = 0; i < queue.size(); ++i) {
        const Port* in = out->owner.ports()[queue[i].origin].get();
        std::vector<Holding>& held = holdings_[in];
        if (held.empty() || held.back().out != out) held.push_back({out});
        held.back().bytes += wire_bytes(*queue[i].frame, in->cable.params().framing);
      }
    }
  }

  /// Takes out those that would be resumed if all other queues drained. False if there were none.
  bool thaw_some() {
    still_ = {frozen_.begin(), frozen_.end()};
    std::map<const Switch*, std::uint64_t> pool_used;
    for (const auto& held : holdings_)
      pool_used[&held.first->owner] += held.first->owner.buffer().in_pool(left_of(held.first));
    return std::erase_if(frozen_, [&](const Port* out) {
             const Port* in = out->peer;
             return in->owner.buffer().may_resume(left_of(in), in->limits, pool_used[&in->owner]);
           }) != 0;
  }

  /// Only once nothing more thaws: then each that is left waits for another.
  std::vector<const Port*> cycle() const {
    std::vector<const Port*> walk;
    if (frozen_.empty()) return walk;
    const Port* port = frozen_.front();
    while (std::ranges::count(walk, port) == 0) {
      walk.push_back(port);
      port = std::ranges::max(holdings_.at(port->peer), {}, [this](const Holding& holding) {
               return still_.contains(holding.out) ? holding.bytes : 0;
             }).out;
    }
    walk.erase(walk.begin(), std::ranges::find(walk, port));
    return walk;
  }

 private:
  SwitchBuffer::Account left_of(const Port* in) const {
    SwitchBuffer::Account left;
    const auto found = holdings_.find(in);
    if (found == holdings_.end()) return left;
    for (const Holding& holding : found->second)
      left.bytes += still_.contains(holding.out) ? holding.bytes : 0;
    const SwitchBuffer::Account& now_held = in->accounts[priority_];
    // What leaves frees the headroom first.
    left.in_headroom =
        now_held.in_headroom - std::min(now_held.in_headroom, now_held.bytes - left.bytes);
    return left;
  }

  unsigned priority_;
  std::vector<const Port*> frozen_;
  std::set<const Port*> still_;
  std::map<const Port*, std::vector<Holding>> holdings_;
};

}  // namespace

std::vector<const Switch::Port*> find_deadlock(std::span<Switch::Port* const> trunk_ports,
                                               unsigned priority) {
  PausedQueues queues(trunk_ports, priority);
  while (queues.thaw_some()) {
  }
  return queues.cycle();
}

}  // namespace pvrdma::sim
