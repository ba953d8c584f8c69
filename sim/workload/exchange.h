#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "sim/workload/route.h"
#include "sim/workload/rpc_routes.h"

namespace pvrdma::sim {

/// Both ends of a channel, connected, and its requests until they end: a reliable one at its
/// completion, an RPC when its reply is polled, and a datagram when it is polled or dropped.
class Exchange {
 public:
  Exchange(Testbed& testbed, const Channel& channel, Tally& tally, Cores& requester,
           Cores& responder, Route::Listener& listener)
      : requester_(testbed, channel, channel.src, requester,
                   channel.rpc ? Endpoint::Role::both : Endpoint::Role::requester),
        responder_(testbed, channel, channel.dst, responder,
                   channel.rpc ? Endpoint::Role::both : Endpoint::Role::responder) {
    connect_ends(requester_, responder_, channel);
    if (channel.rpc) {
      rpc_ = std::make_unique<RpcRoutes>(testbed, channel, tally, requester_, responder_, listener);
      route_ = &rpc_->requests();
    } else {
      route_ = &one_way_.emplace(testbed, channel, tally, requester_, responder_,
                                 channel.is_datagram() ? Branch::delivery : Branch::completion,
                                 listener);
    }
  }

  const Endpoint& requester() const { return requester_; }
  const Endpoint& responder() const { return responder_; }
  /// Of the requests.
  Route& route() const { return *route_; }
  const Channel& channel() const { return route_->channel(); }

  std::uint32_t in_flight(std::uint32_t qp) const {
    return rpc_ ? rpc_->in_flight(qp) : route_->in_flight(qp);
  }
  bool has_failed() const { return rpc_ ? rpc_->has_failed() : route_->has_failed(); }
  bool is_quiet() const { return rpc_ ? rpc_->is_quiet() : route_->is_quiet(); }
  std::string waits_for() const { return rpc_ ? rpc_->waits_for() : route_->waits_for(); }
  std::set<std::string> trunks() const { return trunks_between(requester_, responder_); }

 private:
  Endpoint requester_;
  Endpoint responder_;
  std::optional<Route> one_way_;
  std::unique_ptr<RpcRoutes> rpc_;
  Route* route_ = nullptr;
};

}  // namespace pvrdma::sim
