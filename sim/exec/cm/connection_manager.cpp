#include "sim/exec/cm/connection_manager.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "sim/exec/calls/sockets.h"

namespace pvrdma::exec {
namespace {

// The private data that each message has room for.
constexpr std::uint8_t kRequestData = 56;
constexpr std::uint8_t kReplyData = 196;
constexpr std::uint8_t kRejectData = 148;
constexpr std::uint8_t kDatagramRequestData = 180;
constexpr std::uint8_t kDatagramReplyData = 136;

constexpr int kNoListener = 8;
constexpr int kRejectedByConsumer = 28;
constexpr std::uint32_t kDatagramQkey = 0x01234567;
constexpr std::uint8_t kRouteHops = 64;

bool covers(const Endpoint& bound, const Endpoint& address) {
  return bound.ip == address.ip ||
         (bound.is_any() && (bound.family() == AF_INET6 || address.family() == AF_INET));
}

void store_address(const Endpoint& endpoint, sockaddr_in6& to) {
  std::ranges::copy(endpoint.to_sockaddr(endpoint.family()), reinterpret_cast<std::uint8_t*>(&to));
}

}  // namespace

ConnectionManager::ConnectionManager(std::span<const NodeIdentity> nodes,
                                     std::vector<std::uint32_t> mtus, std::uint64_t seed)
    : nodes_(nodes), mtus_(std::move(mtus)), random_(seed, "connections"), ports_(nodes.size()) {}

ConnectionManager::Identity& ConnectionManager::owned(Channel& channel, std::uint32_t id) {
  const auto found = identities_.find(id);
  fail_unless(found != identities_.end(), ENOENT);
  fail_unless(found->second.channel == &channel, EINVAL);
  return found->second;
}

void ConnectionManager::raise(Identity& identity, Event event, int status,
                              const rdma_ucm_event_resp& details) {
  // One that came with a request has no name in the program until it is accepted.
  if (identity.uid == 0 && event != kConnectRequest) return;
  rdma_ucm_event_resp& raised = identity.channel->events.emplace_back(details);
  if (event != kConnectRequest) raised.uid = identity.uid;
  raised.id = identity.number;
  raised.event = event;
  raised.status = status;
  identity.channel->on_change();
}

void ConnectionManager::send(std::uint32_t to, std::function<void(Identity&)> deliver) {
  messages_.push(now() + kSetupDelay, [this, to, deliver = std::move(deliver)] {
    if (const auto found = identities_.find(to); found != identities_.end()) deliver(found->second);
  });
}

std::uint32_t ConnectionManager::create(Channel& channel, const rdma_ucm_create_id& request) {
  const std::uint16_t space = request.ps;
  fail_unless(
      space == RDMA_PS_TCP || space == RDMA_PS_UDP || space == RDMA_PS_IPOIB || space == RDMA_PS_IB,
      EINVAL);
  const bool is_datagram = space == RDMA_PS_IB
                               ? request.qp_type == static_cast<std::uint8_t>(abi::QpType::ud)
                               : space != RDMA_PS_TCP;
  ++made_;
  identities_[made_] = {made_, &channel, request.uid, space, is_datagram};
  return made_;
}

std::uint32_t ConnectionManager::destroy(Channel& channel, std::uint32_t id) {
  Identity& identity = owned(channel, id);
  hang_up(identity);
  const std::uint32_t events_read = identity.events_read;
  std::vector<std::uint32_t> unseen;
  std::erase_if(channel.events, [&](const rdma_ucm_event_resp& event) {
    if (event.id == id || event.event != kConnectRequest) return event.id == id;
    if (identities_.at(event.id).listener == id) unseen.push_back(event.id);
    return false;
  });
  identities_.erase(id);
  for (const std::uint32_t request : unseen) destroy(channel, request);
  channel.on_change();
  return events_read;
}

void ConnectionManager::close(Channel& channel) {
  channel.events.clear();
  for (auto entry = identities_.begin(); entry != identities_.end();) {
    const auto& [id, identity] = *entry++;
    if (identity.channel == &channel) destroy(channel, id);
  }
}

std::uint32_t ConnectionManager::migrate(Channel& from, Channel& to, std::uint32_t id) {
  Identity& identity = owned(from, id);
  identity.channel = &to;
  for (const rdma_ucm_event_resp& event : std::exchange(from.events, {})) {
    Identity& about = identities_.at(event.id);
    if (event.event == kConnectRequest && about.listener == id) about.channel = &to;
    about.channel->events.push_back(event);
  }
  from.on_change();
  to.on_change();
  return identity.events_read;
}

rdma_ucm_event_resp ConnectionManager::take_event(Channel& channel) {
  const rdma_ucm_event_resp event = channel.events.front();
  channel.events.pop_front();
  const std::uint32_t owner =
      event.event == kConnectRequest ? identities_.at(event.id).listener : event.id;
  ++identities_.at(owner).events_read;
  channel.on_change();
  return event;
}

void ConnectionManager::take_port(Identity& identity, Endpoint address) {
  const std::uint32_t node = identity.channel->node;
  fail_unless(node_at(nodes_, node, address) == node, EADDRNOTAVAIL);
  const auto is_free = [&](std::uint16_t port) {
    return std::ranges::none_of(identities_, [&](const auto& entry) {
      const Identity& other = entry.second;
      return other.holds_port && other.local.port == port && other.channel->node == node &&
             other.port_space == identity.port_space &&
             (covers(other.local, address) || covers(address, other.local)) &&
             !(identity.shares_port && other.shares_port && other.state != State::listening);
    });
  };
  if (address.port == 0) address.port = ports_[node].next(is_free);
  fail_unless(is_free(address.port), EADDRINUSE);
  identity.local = address;
  identity.holds_port = true;
  identity.state = State::bound;
}

void ConnectionManager::bind(Channel& channel, std::uint32_t id, const Endpoint& address) {
  Identity& identity = owned(channel, id);
  fail_unless(identity.state == State::idle, EINVAL);
  take_port(identity, address);
}

void ConnectionManager::resolve_address(Channel& channel, std::uint32_t id,
                                        const std::optional<Endpoint>& from, Endpoint to) {
  Identity& identity = owned(channel, id);
  if (identity.state == State::idle) take_port(identity, from.value_or(Endpoint::any(to.family())));
  fail_unless(identity.state == State::bound && identity.local.family() == to.family(), EINVAL);
  const abi::Gid& own = nodes_[channel.node].address_in(to.family());
  if (to.is_any() || to.is_loopback()) to.ip = own;
  const bool exists = node_at(nodes_, channel.node, to).has_value();
  if (exists) {
    identity.local.ip = own;
    identity.remote = to;
    identity.state = State::resolved;
  }
  send(id, [exists](Identity& asker) {
    raise(asker, exists ? kAddressResolved : kAddressError, exists ? 0 : -EHOSTUNREACH);
  });
}

void ConnectionManager::resolve_route(Channel& channel, std::uint32_t id) {
  Identity& identity = owned(channel, id);
  fail_unless(identity.state == State::resolved, EINVAL);
  identity.state = State::routed;
  send(id, [](Identity& asker) { raise(asker, kRouteResolved); });
}

void ConnectionManager::listen(Channel& channel, std::uint32_t id) {
  Identity& identity = owned(channel, id);
  if (identity.state == State::idle) take_port(identity, identity.local);
  fail_unless(identity.state == State::bound || identity.state == State::listening, EINVAL);
  identity.state = State::listening;
  if (on_listen) on_listen(channel.node);
}

rdma_ucm_event_resp ConnectionManager::details_for(Identity& receiver, const Identity& sender,
                                                   const rdma_ucm_conn_param& param,
                                                   std::uint8_t data_length) const {
  rdma_ucm_event_resp details{};
  if (receiver.is_datagram) {
    rdma_ucm_ud_param& datagram = details.param.ud;
    datagram = {.qp_num = param.qp_num,
                .qkey = param.qkey != 0 ? param.qkey : kDatagramQkey,
                .ah_attr = route_of(receiver),
                .private_data_len = data_length};
    std::memcpy(datagram.private_data, param.private_data, param.private_data_len);
    return details;
  }
  // The side that asks says how often both try again.
  const bool is_reply = receiver.state == State::asking;
  receiver.agreed = {.qp_num = param.qp_num,
                     .private_data_len = data_length,
                     .srq = param.srq,
                     .responder_resources = param.initiator_depth,
                     .initiator_depth = param.responder_resources,
                     .flow_control = param.flow_control,
                     .retry_count = std::min<std::uint8_t>(
                         is_reply ? receiver.agreed.retry_count : param.retry_count, 7),
                     .rnr_retry_count = std::min<std::uint8_t>(param.rnr_retry_count, 7)};
  std::memcpy(receiver.agreed.private_data, param.private_data, param.private_data_len);
  receiver.peer_psn = sender.psn;
  details.param.conn = receiver.agreed;
  return details;
}

void ConnectionManager::connect(Channel& channel, const rdma_ucm_connect& request) {
  Identity& identity = owned(channel, request.id);
  const rdma_ucm_conn_param param = request.conn_param;
  fail_unless(
      identity.state == State::routed && param.valid != 0 &&
          param.private_data_len <= (identity.is_datagram ? kDatagramRequestData : kRequestData),
      EINVAL);
  identity.state = State::asking;
  identity.psn = random_.below(1 << 24);
  identity.agreed.retry_count = param.retry_count;
  send(request.id, [this, param](Identity& asker) { on_request(asker, param); });
}

void ConnectionManager::on_request(Identity& asker, const rdma_ucm_conn_param& param) {
  const std::optional<std::uint32_t> node = node_at(nodes_, asker.channel->node, asker.remote);
  const auto found = std::ranges::find_if(identities_, [&](const auto& entry) {
    const Identity& other = entry.second;
    return other.state == State::listening && other.channel->node == node &&
           other.port_space == asker.port_space && other.local.port == asker.remote.port &&
           covers(other.local, asker.remote);
  });
  if (found == identities_.end()) return refuse(asker.number, kNoListener);
  const Identity& listener = found->second;
  asker.peer = ++made_;
  Identity& asked =
      identities_[made_] = {.number = made_,
                            .channel = listener.channel,
                            .port_space = asker.port_space,
                            .is_datagram = asker.is_datagram,
                            .state = State::asked,
                            .local = asker.remote,
                            .remote = asker.local,
                            .peer = asker.number,
                            .listener = listener.number,
                            .traffic_class = asker.traffic_class,
                            .ack_timeout = asker.ack_timeout,
                            .psn = static_cast<std::uint32_t>(random_.below(1 << 24))};
  rdma_ucm_event_resp details =
      details_for(asked, asker, param, asked.is_datagram ? kDatagramRequestData : kRequestData);
  details.uid = listener.uid;
  raise(asked, kConnectRequest, 0, details);
}

void ConnectionManager::accept(Channel& channel, const rdma_ucm_accept& request) {
  Identity& identity = owned(channel, request.id);
  const rdma_ucm_conn_param param = request.conn_param;
  if (identity.state == State::answered) {
    identity.state = State::connected;
    return send(identity.peer, [](Identity& peer) {
      if (peer.state != State::accepted) return;
      peer.state = State::connected;
      raise(peer, kEstablished);
    });
  }
  const std::uint8_t room = identity.is_datagram ? kDatagramReplyData : kReplyData;
  fail_unless(identity.state == State::asked && param.valid != 0 && param.private_data_len <= room,
              EINVAL);
  identity.uid = request.uid;
  identity.state = identity.is_datagram ? State::ended : State::accepted;
  send(identity.peer, [this, sender = identity, param, room](Identity& asker) {
    if (asker.state != State::asking) return;
    const rdma_ucm_event_resp details = details_for(asker, sender, param, room);
    asker.state = asker.is_datagram ? State::ended : State::answered;
    raise(asker, asker.is_datagram ? kEstablished : kConnectResponse, 0, details);
  });
}

void ConnectionManager::refuse(std::uint32_t asker, int reason,
                               const rdma_ucm_event_resp& details) {
  send(asker, [reason, details](Identity& refused) {
    if (std::exchange(refused.state, State::ended) == State::ended) return;
    refused.is_datagram ? raise(refused, kUnreachable, reason == kNoListener ? 1 : 2)
                        : raise(refused, kRejected, reason, details);
  });
}

void ConnectionManager::reject(Channel& channel, const rdma_ucm_reject& request) {
  Identity& identity = owned(channel, request.id);
  fail_unless((identity.state == State::asked || identity.state == State::answered) &&
                  request.private_data_len <= kRejectData,
              EINVAL);
  rdma_ucm_event_resp details{};
  details.param.conn.private_data_len = kRejectData;
  std::memcpy(details.param.conn.private_data, request.private_data, request.private_data_len);
  identity.state = State::ended;
  refuse(identity.peer, request.reason != 0 ? request.reason : kRejectedByConsumer, details);
}

void ConnectionManager::hang_up(Identity& identity) {
  const State before = std::exchange(identity.state, State::ended);
  if (before != State::connected) {
    if (before >= State::asking && before != State::ended)
      refuse(identity.peer, kRejectedByConsumer);
    return;
  }
  send(identity.peer, [](Identity& peer) {
    if (std::exchange(peer.state, State::ended) != State::ended) raise(peer, kDisconnected);
  });
}

void ConnectionManager::disconnect(Channel& channel, std::uint32_t id) {
  Identity& identity = owned(channel, id);
  fail_unless(identity.state >= State::asking && !identity.is_datagram, EINVAL);
  if (identity.state != State::connected) return;
  hang_up(identity);
  // When the answer is back.
  send(id, [this](Identity& caller) {
    send(caller.number, [](Identity& same) { raise(same, kDisconnected); });
  });
}

void ConnectionManager::set_option(Channel& channel, const rdma_ucm_set_option& request,
                                   std::uint8_t value) {
  Identity& identity = owned(channel, request.id);
  fail_unless(request.level == RDMA_OPTION_ID && request.optname <= RDMA_OPTION_ID_ACK_TIMEOUT,
              ENOSYS);
  if (request.optname == RDMA_OPTION_ID_TOS) identity.traffic_class = value;
  if (request.optname == RDMA_OPTION_ID_REUSEADDR) identity.shares_port = value != 0;
  if (request.optname == RDMA_OPTION_ID_ACK_TIMEOUT) identity.ack_timeout = value;
}

ib_uverbs_ah_attr ConnectionManager::route_of(const Identity& identity) const {
  ib_uverbs_ah_attr route{.grh = {.sgid_index = identity.remote.family() == AF_INET,
                                  .hop_limit = kRouteHops,
                                  .traffic_class = identity.traffic_class},
                          .is_global = 1,
                          .port_num = 1};
  std::ranges::copy(identity.remote.ip, route.grh.dgid);
  return route;
}

std::uint32_t ConnectionManager::path_mtu_of(const Identity& identity) const {
  const std::uint32_t node = identity.channel->node;
  return abi::mtu_code(std::min(mtus_[node], mtus_[*node_at(nodes_, node, identity.remote)]));
}

rdma_ucm_query_route_resp ConnectionManager::query_route(Channel& channel, std::uint32_t id) {
  const Identity& identity = owned(channel, id);
  rdma_ucm_query_route_resp route{};
  store_address(identity.local, route.src_addr);
  if (!identity.remote.is_any()) store_address(identity.remote, route.dst_addr);
  if (identity.local.is_any() || identity.local.is_loopback()) return route;
  route.node_guid = nodes_[channel.node].guid;
  route.port_num = 1;
  route.num_paths = identity.state >= State::routed && identity.state != State::listening ? 1 : 0;
  ib_user_path_rec& path = route.ib_route[0];
  path = {.reversible = 1,
          .mtu = path_mtu_of(identity),
          .pkey = abi::kDefaultPkey,
          .hop_limit = kRouteHops,
          .traffic_class = identity.traffic_class};
  std::ranges::copy(identity.local.ip, path.sgid);
  std::ranges::copy(identity.remote.ip, path.dgid);
  return route;
}

ib_uverbs_qp_attr ConnectionManager::qp_attributes(Channel& channel, std::uint32_t id,
                                                   std::uint32_t state) {
  const Identity& identity = owned(channel, id);
  fail_unless(!identity.local.is_any(), EINVAL);
  const rdma_ucm_conn_param& agreed = identity.agreed;
  const bool knows_peer = identity.state >= State::asked && !identity.is_datagram;
  constexpr std::uint32_t kReadAccess = abi::kAccessRemoteRead | abi::kAccessRemoteAtomic;
  ib_uverbs_qp_attr attrs{
      .qp_attr_mask = abi::kQpState,
      .qp_state = state,
      .path_mtu = path_mtu_of(identity),
      .qkey = kDatagramQkey,
      .rq_psn = identity.peer_psn,
      .sq_psn = identity.psn,
      .dest_qp_num = agreed.qp_num,
      .qp_access_flags = !knows_peer ? 0
                                     : abi::kAccessRemoteWrite |
                                           (agreed.responder_resources != 0 ? kReadAccess : 0),
      .ah_attr = route_of(identity),
      .max_rd_atomic = agreed.initiator_depth,
      .max_dest_rd_atomic = agreed.responder_resources,
      .port_num = 1,
      .timeout = identity.ack_timeout,
      .retry_cnt = agreed.retry_count,
      .rnr_retry = agreed.rnr_retry_count};
  const auto wanted = static_cast<abi::QpState>(state);
  if (wanted == abi::QpState::init || !knows_peer) {
    attrs.qp_attr_mask |= abi::kQpPkeyIndex | abi::kQpPort |
                          (identity.is_datagram ? abi::kQpQkey : abi::kQpAccessFlags);
  } else if (wanted == abi::QpState::rtr) {
    attrs.qp_attr_mask |= abi::kQpAv | abi::kQpPathMtu | abi::kQpDestQpn | abi::kQpRqPsn |
                          abi::kQpMaxDestRdAtomic | abi::kQpMinRnrTimer;
  } else {
    fail_unless(wanted == abi::QpState::rts, EINVAL);
    attrs.qp_attr_mask |= abi::kQpSqPsn | abi::kQpTimeout | abi::kQpRetryCnt | abi::kQpRnrRetry |
                          abi::kQpMaxQpRdAtomic;
  }
  return attrs;
}

}  // namespace pvrdma::exec
