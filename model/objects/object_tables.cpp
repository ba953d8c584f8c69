#include "model/objects/object_tables.h"

namespace pvrdma {

// Context 0 is the kernel, key 0 is never issued, and the provider takes QP handle 0 for none.
ObjectTables::ObjectTables(const DeviceParams& params, std::uint32_t version)
    : contexts(1, params.max_uar),
      pds(0, params.max_pd),
      mrs(1, params.max_mr + 1),
      cqs(0, params.max_cq),
      srqs(0, params.max_srq),
      gids(params.roce == RoceVersion::v1 || version < abi::kRoceV2Version),
      version_(version),
      qps_(kGsiQpn + 1, params.max_qp),
      next_qpn_(static_cast<std::uint32_t>(params.first_qpn)) {}

QueuePair& ObjectTables::add_qp(abi::QpType type) {
  const bool gsi = type == abi::QpType::gsi;
  QueuePair& qp = gsi ? qps_.add_at(kGsiQpn) : qps_.add();
  qp.type = type;
  qp.qpn = gsi || version_ < abi::kQpHandleVersion ? qp.handle : next_free_qpn();
  by_number_[qp.qpn] = &qp;
  return qp;
}

// Numbers rise and wrap, so that a late packet does not find a new QP under an old number.
std::uint32_t ObjectTables::next_free_qpn() {
  constexpr std::uint32_t kMulticastQpn = 0xFFFFFF;
  while (true) {
    const std::uint32_t qpn = next_qpn_;
    next_qpn_ = qpn + 1 == kMulticastQpn ? kGsiQpn + 1 : qpn + 1;
    if (!by_number_.contains(qpn)) return qpn;
  }
}

void ObjectTables::erase_qp(const QueuePair& qp) {
  by_number_.erase(qp.qpn);
  last_found_ = nullptr;
  qps_.erase(qp.handle);
}

std::vector<QueuePair*> ObjectTables::users_of(const CompletionQueue& cq) const {
  return qps_.select(
      [&cq](const QueuePair& qp) { return qp.send_cq == cq.handle || qp.recv_cq == cq.handle; });
}

std::vector<QueuePair*> ObjectTables::users_of(const SharedReceiveQueue& srq) const {
  return qps_.select([&srq](const QueuePair& qp) { return qp.srq == srq.handle; });
}

QueuePair* ObjectTables::qp_by_number(std::uint32_t qpn) const {
  if (last_found_ != nullptr && last_found_->qpn == qpn) return last_found_;
  const auto found = by_number_.find(qpn);
  return last_found_ = found == by_number_.end() ? nullptr : found->second;
}

}  // namespace pvrdma
