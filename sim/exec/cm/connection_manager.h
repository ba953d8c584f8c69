#pragma once

#include <rdma/rdma_user_cm.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/core/delay_line.h"
#include "model/core/random.h"
#include "sim/exec/calls/tcp.h"
#include "sim/exec/nodes/address.h"

namespace pvrdma::exec {

/// What the connection managers of all nodes do. Their messages take a fixed time, and do not cross
/// the fabric. The methods throw CallError.
class ConnectionManager {
 public:
  enum Event : std::uint8_t {
    kAddressResolved,
    kAddressError,
    kRouteResolved,
    kConnectRequest = 4,
    kConnectResponse,
    kUnreachable = 7,
    kRejected,
    kEstablished,
    kDisconnected,
  };
  struct Channel {
    std::uint32_t node = 0;
    std::deque<rdma_ucm_event_resp> events;
    std::function<void()> on_change;
  };

  /// `mtus` has each node's active MTU in bytes.
  ConnectionManager(std::span<const NodeIdentity> nodes, std::vector<std::uint32_t> mtus,
                    std::uint64_t seed);

  std::uint32_t create(Channel& channel, const rdma_ucm_create_id& request);
  /// Returns how many of its events were read.
  std::uint32_t destroy(Channel& channel, std::uint32_t id);
  void close(Channel& channel);
  std::uint32_t migrate(Channel& from, Channel& to, std::uint32_t id);
  /// The channel must have one.
  rdma_ucm_event_resp take_event(Channel& channel);

  void bind(Channel& channel, std::uint32_t id, const Endpoint& address);
  void resolve_address(Channel& channel, std::uint32_t id, const std::optional<Endpoint>& from,
                       Endpoint to);
  void resolve_route(Channel& channel, std::uint32_t id);
  void listen(Channel& channel, std::uint32_t id);
  void connect(Channel& channel, const rdma_ucm_connect& request);
  void accept(Channel& channel, const rdma_ucm_accept& request);
  void reject(Channel& channel, const rdma_ucm_reject& request);
  void disconnect(Channel& channel, std::uint32_t id);
  void set_option(Channel& channel, const rdma_ucm_set_option& request, std::uint8_t value);
  rdma_ucm_query_route_resp query_route(Channel& channel, std::uint32_t id);
  ib_uverbs_qp_attr qp_attributes(Channel& channel, std::uint32_t id, std::uint32_t state);

  std::function<void(std::uint32_t node)> on_listen;

 private:
  enum class State : std::uint8_t {
    idle,
    bound,
    resolved,
    routed,
    listening,
    asking,    ///< The active side has sent its request.
    asked,     ///< The passive side has had one.
    answered,  ///< The active side has had the reply.
    accepted,  ///< The passive side has sent it.
    connected,
    ended,
  };
  struct Identity {
    std::uint32_t number = 0;
    Channel* channel = nullptr;
    std::uint64_t uid = 0;
    std::uint16_t port_space = 0;
    bool is_datagram = false;
    State state = State::idle;
    Endpoint local = Endpoint::any(AF_INET);
    Endpoint remote = Endpoint::any(AF_INET);
    bool holds_port = false;
    bool shares_port = false;
    std::uint32_t peer = 0;
    std::uint32_t listener = 0;
    std::uint32_t events_read = 0;
    std::uint8_t traffic_class = 0;
    std::uint8_t ack_timeout = 17;
    std::uint32_t psn = 0;
    std::uint32_t peer_psn = 0;
    /// What the peer asked for, with the two depths as this side sees them.
    rdma_ucm_conn_param agreed{};
  };

  Identity& owned(Channel& channel, std::uint32_t id);
  static void raise(Identity& identity, Event event, int status = 0,
                    const rdma_ucm_event_resp& details = {});
  /// Calls `deliver` a little later, if that identity still exists.
  void send(std::uint32_t to, std::function<void(Identity&)> deliver);
  void take_port(Identity& identity, Endpoint address);
  void on_request(Identity& asker, const rdma_ucm_conn_param& param);
  void refuse(std::uint32_t asker, int reason, const rdma_ucm_event_resp& details = {});
  void hang_up(Identity& identity);
  rdma_ucm_event_resp details_for(Identity& receiver, const Identity& sender,
                                  const rdma_ucm_conn_param& param, std::uint8_t data_length) const;
  ib_uverbs_ah_attr route_of(const Identity& identity) const;
  std::uint32_t path_mtu_of(const Identity& identity) const;

  std::span<const NodeIdentity> nodes_;
  std::vector<std::uint32_t> mtus_;
  Random random_;
  std::vector<PortCounter> ports_;
  std::map<std::uint32_t, Identity> identities_;
  std::uint32_t made_ = 0;
  DelayLine<std::function<void()>> messages_{
      [](const std::function<void()>& deliver) { deliver(); }};
};

}  // namespace pvrdma::exec
