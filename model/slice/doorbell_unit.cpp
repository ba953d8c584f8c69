#include "model/slice/doorbell_unit.h"

namespace pvrdma {
namespace {

ObjectKind object_of(QueueKind queue) {
  return queue == QueueKind::shared_receive ? ObjectKind::srq : ObjectKind::qp;
}

std::uint8_t waiting_bit(QueueKind queue) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(queue));
}

}  // namespace

Ring ring_of(UarWrite write) {
  const std::uint32_t flags = write.data & ~kUarHandleMask;
  const auto is = [&](ObjectKind kind, unsigned bit) {
    return write.word == static_cast<std::uint32_t>(kind) && flags == 1U << bit;
  };
  if (is(ObjectKind::qp, 30)) return Ring::send;
  if (is(ObjectKind::qp, 31)) return Ring::receive;
  if (is(ObjectKind::cq, 31)) return Ring::poll;
  if (is(ObjectKind::cq, 30)) return Ring::arm;
  if (is(ObjectKind::cq, 29)) return Ring::arm_solicited;
  if (is(ObjectKind::srq, 30)) return Ring::shared_receive;
  return Ring::malformed;
}

DoorbellUnit::DoorbellUnit(const SliceLimits& limits, std::vector<Beat>& out)
    : tables_{{{limits.qps, {}}, {limits.cqs, {}}, {limits.srqs, {}}}}, out_(out) {}

std::optional<CqControl> DoorbellUnit::ring(UarWrite write) {
  const auto reject = [&](RejectReason reason) {
    out_.emplace_back(Stream::reject, write.page, write.word, write.data, reason);
    return std::nullopt;
  };
  const Ring ring = ring_of(write);
  if (ring == Ring::poll) return std::nullopt;
  if (ring == Ring::malformed) return reject(RejectReason::malformed);

  const std::uint32_t handle = write.data & kUarHandleMask;
  std::vector<Object>& objects = table(static_cast<ObjectKind>(write.word)).objects;
  if (handle >= objects.size() || !objects[handle].present) {
    return reject(RejectReason::unknown_handle);
  }
  Object& object = objects[handle];
  if (object.owner_page != write.page) return reject(RejectReason::wrong_owner);

  if (ring == Ring::arm) return CqControl{CqControl::Action::arm, handle};
  if (ring == Ring::arm_solicited) return CqControl{CqControl::Action::arm_solicited, handle};
  const auto queue = static_cast<QueueKind>(ring);
  if ((object.waiting & waiting_bit(queue)) == 0) ready_.push({queue, handle});
  object.waiting |= waiting_bit(queue);
  return std::nullopt;
}

CqControl DoorbellUnit::set_up(const SliceSetup& setup) {
  if (!holds(setup)) return {};
  std::vector<Object>& objects = table(setup.kind).objects;
  if (setup.handle >= objects.size()) objects.resize(setup.handle + 1);
  objects[setup.handle].present = setup.present;
  objects[setup.handle].owner_page = static_cast<std::uint16_t>(setup.owner_page);
  if (setup.kind != ObjectKind::cq) return {};
  return {setup.present ? CqControl::Action::create : CqControl::Action::remove, setup.handle,
          setup.size_log2, setup.no_index_write};
}

void DoorbellUnit::dequeue() {
  const QueueWork work = ready_.pop();
  Object& object = table(object_of(work.kind)).objects[work.handle];
  object.waiting &= static_cast<std::uint8_t>(~waiting_bit(work.kind));
  if (object.present) out_.emplace_back(Stream::work, work.kind, work.handle);
}

void DoorbellUnit::reset() {
  for (Table& each : tables_) each.objects.clear();
  ready_.clear();
}

std::uint32_t DoorbellUnit::skipped_by(const SliceSetup& setup) const {
  if (!holds(setup)) return 0;
  const std::size_t reached = tables_[static_cast<std::size_t>(setup.kind)].objects.size();
  return setup.handle > reached ? setup.handle - static_cast<std::uint32_t>(reached) : 0;
}

bool DoorbellUnit::holds(const SliceSetup& setup) const {
  const auto kind = static_cast<std::size_t>(setup.kind);
  return kind < tables_.size() && setup.handle < tables_[kind].limit;
}

}  // namespace pvrdma
