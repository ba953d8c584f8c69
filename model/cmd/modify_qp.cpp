#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "model/abi/options.h"
#include "model/cmd/handlers.h"

namespace pvrdma::handlers {
namespace {

using abi::QpState;

struct Transition {
  QpState from;
  QpState to;
  std::uint32_t reliable_needs = 0;
  std::uint32_t datagram_needs = 0;
  std::uint32_t may_also_have = 0;
};

/// May be in any request. The alternate path is stored and never used.
constexpr std::uint32_t kAlwaysAllowed =
    abi::kQpState | abi::kQpCurState | abi::kQpAccessFlags | abi::kQpPkeyIndex | abi::kQpPort |
    abi::kQpQkey | abi::kQpMinRnrTimer | abi::kQpAltPath | abi::kQpPathMigState | abi::kQpShare;
constexpr std::uint32_t kRetrySettings =
    abi::kQpTimeout | abi::kQpRetryCnt | abi::kQpRnrRetry | abi::kQpMaxQpRdAtomic;

constexpr auto kTransitions = std::to_array<Transition>({
    {QpState::reset, QpState::init, abi::kQpPkeyIndex | abi::kQpPort | abi::kQpAccessFlags,
     abi::kQpPkeyIndex | abi::kQpQkey},
    {QpState::init, QpState::init},
    {QpState::init, QpState::rtr,
     abi::kQpAv | abi::kQpPathMtu | abi::kQpDestQpn | abi::kQpRqPsn | abi::kQpMaxDestRdAtomic |
         abi::kQpMinRnrTimer},
    {QpState::rtr, QpState::rts, kRetrySettings | abi::kQpSqPsn, abi::kQpSqPsn},
    {QpState::rts, QpState::rts},
    {QpState::rts, QpState::sqd, 0, 0, abi::kQpEnSqdAsyncNotify},
    {QpState::sqd, QpState::sqd, 0, 0, kRetrySettings | abi::kQpAv | abi::kQpMaxDestRdAtomic},
    {QpState::sqd, QpState::rts},
    {QpState::sqe, QpState::rts},
});

void check_transition(Command& command, const QueuePair& qp, QpState to, std::uint32_t mask) {
  const QpState from = qp.state();
  Transition rule{from, to};
  if (to != QpState::reset && (to != QpState::err || from == QpState::reset)) {
    const auto* found = std::ranges::find_if(
        kTransitions, [=](const Transition& row) { return row.from == from && row.to == to; });
    if (!command.require(found != kTransitions.end(), "qp_state cannot go from {} to {}",
                         abi::name_of(from), abi::name_of(to)))
      return;
    rule = *found;
  }
  const std::uint32_t needed = qp.reliable() ? rule.reliable_needs : rule.datagram_needs;
  const std::uint32_t allowed = needed | rule.may_also_have | kAlwaysAllowed;
  command.require((needed & ~mask) == 0 && (mask & ~allowed) == 0,
                  "attr_mask is {:#x}; from {} to {} it needs {:#x} and allows {:#x}", mask,
                  abi::name_of(from), abi::name_of(to), needed, allowed);
}

/// Otherwise it would acknowledge messages that it can neither place nor report.
bool has_usable_queues(const ObjectTables& objects, const QueuePair& qp) {
  const auto usable = [](const auto* queue) { return queue != nullptr && !queue->failed; };
  return usable(objects.cqs.find(qp.send_cq)) && usable(objects.cqs.find(qp.recv_cq)) &&
         (!qp.recv_ring.pages.empty() || usable(objects.srqs.find(qp.srq)));
}

/// Copies the fields that the mask selects, each within its limit.
class AttrUpdate {
 public:
  AttrUpdate(Command& command, const abi::CmdModifyQp& request, const abi::QpAttr& current)
      : command_(command), request_(request), result_(current) {}

  template <typename Field>
  void copy(std::uint32_t bit, Field abi::QpAttr::* field) {
    if ((request_.attr_mask & bit) != 0) result_.*field = request_.attrs.*field;
  }
  template <typename Field>
  void copy(std::uint32_t bit, Field abi::QpAttr::* field, const char* name, std::uint64_t min,
            std::uint64_t max, std::string_view parameter = {}) {
    if ((request_.attr_mask & bit) != 0)
      command_.in_range(name, request_.attrs.*field, min, max, parameter);
    copy(bit, field);
  }
  const abi::QpAttr& result() const { return result_; }

 private:
  Command& command_;
  const abi::CmdModifyQp& request_;
  abi::QpAttr result_;
};

abi::QpAttr updated_attr(const DeviceParams& limits, Command& command,
                         const abi::CmdModifyQp& request, const abi::QpAttr& current) {
  using abi::QpAttr;
  AttrUpdate update(command, request, current);
  update.copy(abi::kQpState, &QpAttr::qp_state);
  update.copy(abi::kQpEnSqdAsyncNotify, &QpAttr::en_sqd_async_notify);
  update.copy(abi::kQpAccessFlags, &QpAttr::qp_access_flags);
  update.copy(abi::kQpPkeyIndex, &QpAttr::pkey_index, "pkey_index", 0, 0);
  update.copy(abi::kQpPort, &QpAttr::port_num, "port_num", 1, 1);
  update.copy(abi::kQpQkey, &QpAttr::qkey);
  update.copy(abi::kQpAv, &QpAttr::ah_attr);
  update.copy(abi::kQpPathMtu, &QpAttr::path_mtu, "path_mtu", 1,
              abi::mtu_code(static_cast<std::uint32_t>(limits.mtu)),
              fmt::format("device.mtu is {} bytes", limits.mtu));
  update.copy(abi::kQpTimeout, &QpAttr::timeout, "timeout", 0, 31);
  update.copy(abi::kQpRetryCnt, &QpAttr::retry_cnt, "retry_cnt", 0, 7);
  update.copy(abi::kQpRnrRetry, &QpAttr::rnr_retry, "rnr_retry", 0, 7);
  update.copy(abi::kQpRqPsn, &QpAttr::rq_psn);
  update.copy(abi::kQpMaxQpRdAtomic, &QpAttr::max_rd_atomic, "max_rd_atomic", 0,
              limits.max_rd_atomic, "device.max_rd_atomic");
  update.copy(abi::kQpAltPath, &QpAttr::alt_ah_attr);
  update.copy(abi::kQpAltPath, &QpAttr::alt_pkey_index);
  update.copy(abi::kQpAltPath, &QpAttr::alt_port_num);
  update.copy(abi::kQpAltPath, &QpAttr::alt_timeout);
  update.copy(abi::kQpMinRnrTimer, &QpAttr::min_rnr_timer, "min_rnr_timer", 0, 31);
  update.copy(abi::kQpSqPsn, &QpAttr::sq_psn);
  update.copy(abi::kQpMaxDestRdAtomic, &QpAttr::max_dest_rd_atomic, "max_dest_rd_atomic", 0,
              limits.max_rd_atomic, "device.max_rd_atomic");
  update.copy(abi::kQpPathMigState, &QpAttr::path_mig_state);
  update.copy(abi::kQpShare, &QpAttr::reserved);
  update.copy(abi::kQpDestQpn, &QpAttr::dest_qp_num);

  QpAttr attr = update.result();
  attr.dest_qp_num &= roce::kMask24;
  if (attr.qp_state != QpState::sqd) attr.en_sqd_async_notify = 0;
  return attr.qp_state == QpState::reset ? QpAttr{.cap = attr.cap} : attr;
}

}  // namespace

void modify_qp(Device& device, Command& command) {
  const auto request = command.request<abi::CmdModifyQp>();
  const std::uint32_t mask = request.attr_mask;
  QueuePair* qp = command.find(device.objects.qps(), "qp_handle", request.qp_handle);
  if (qp == nullptr) return;
  const QpState before = qp->state();
  const QpState to = (mask & abi::kQpState) != 0 ? request.attrs.qp_state : before;
  if (!command.in_range("qp_state", static_cast<std::uint32_t>(to), 0,
                        static_cast<std::uint32_t>(QpState::err)))
    return;
  check_transition(command, *qp, to, mask);
  command.require(to != QpState::init || has_usable_queues(device.objects, *qp),
                  "qp_state cannot be INIT, since the QP's CQ or SRQ has failed or is destroyed");
  const abi::QpAttr attr = updated_attr(device.params, command, request, qp->attr);

  std::optional<roce::Route> route;
  if ((mask & abi::kQpAv) != 0 && qp->reliable()) {
    route = device.objects.gids.route(attr.ah_attr.grh, device.mac, attr.ah_attr.dmac, qp->qpn);
    command.require(
        route.has_value(),
        "sgid_index is {}; it must be a bound entry below {} (device.gids), of dgid's IP version",
        attr.ah_attr.grh.sgid_index, device.params.gids);
  }
  if (!command.ok()) return;
  qp->attr = attr;
  if (route) qp->route = *route;
  if ((mask & abi::kQpPathMtu) != 0) qp->mtu = abi::mtu_bytes(attr.path_mtu);
  device.engine.on_modified(*qp, before, mask);
}

}  // namespace pvrdma::handlers
