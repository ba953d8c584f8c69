#include "model/qp/doorbell_path.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/abi/bytes.h"
#include "model/abi/options.h"

namespace pvrdma {
namespace {

constexpr auto kWorkLabels =
    std::to_array<std::string_view>({"idle", "send", "receive", "shared_receive"});
constexpr std::uint32_t kQpWord = abi::kUarQpOffset / 4;
constexpr std::uint32_t kSrqWord = abi::kUarSrqOffset / 4;
constexpr std::uint32_t kNoWord = 3;

}  // namespace

DoorbellPath::DoorbellPath(const QpEnvironment& env, Slice& slice, const SendContexts& sends,
                           SendWork& send_work, const ReceiveContexts& receives,
                           const SlotTable<ReceiveQueue>& shared_queues)
    : env_(env),
      slice_(slice),
      sends_(sends),
      send_work_(send_work),
      receives_(receives),
      shared_queues_(shared_queues),
      work_signal_(env.scope.signal("qp.work", 2, kWorkLabels)),
      handle_signal_(env.scope.signal("qp.work_handle", 16)) {}

void DoorbellPath::write_uar(std::uint32_t offset, std::span<const std::uint8_t> bytes) {
  const std::uint32_t page = offset / abi::kPageSize;
  const std::uint32_t in_page = offset % abi::kPageSize;
  if (bytes.size() != sizeof(std::uint32_t) || in_page % 4 != 0) {
    write_indexed(page, in_page, bytes);
    return;
  }
  const UarWrite write{page, std::min(in_page / 4, kNoWord), abi::load<std::uint32_t>(bytes)};
  if (env_.options.doorbell_index || env_.options.wqe_push) {
    if (WorkQueue* queue = owned_queue(write)) queue->note_doorbell(std::nullopt);
  }
  slice_.doorbell(write);
}

void DoorbellPath::write_indexed(std::uint32_t page, std::uint32_t in_page,
                                 std::span<const std::uint8_t> bytes) {
  const auto doorbell = abi::load<abi::IndexedDoorbell>(bytes);
  const bool indexed =
      env_.options.doorbell_index && bytes.size() == sizeof doorbell &&
      (in_page == abi::kUarIndexedQpOffset || in_page == abi::kUarIndexedSrqOffset);
  const bool pushed = env_.options.wqe_push && in_page == abi::kUarPushOffset &&
                      bytes.size() >= sizeof doorbell + sizeof(abi::SendWqeHeader) &&
                      (doorbell.doorbell & ~abi::kUarHandleMask) == abi::kUarQpSend;
  if (!indexed && !pushed) {
    env_.scope.diagnose(
        "bad_access",
        fmt::format("access size {} at offset {:#x} of UAR page {}; it must be 4 bytes and aligned",
                    bytes.size(), in_page, page),
        now());
    return;
  }
  const UarWrite write{page, in_page == abi::kUarIndexedSrqOffset ? kSrqWord : kQpWord,
                       doorbell.doorbell};
  if (WorkQueue* queue = owned_queue(write)) {
    queue->note_doorbell(doorbell.producer);
    if (pushed)
      static_cast<SendQueue*>(queue)->note_pushed(doorbell.producer,
                                                  bytes.subspan(sizeof doorbell));
  }
  slice_.doorbell(write);
}

const QueuePair* DoorbellPath::live_qp(std::uint32_t handle) const {
  const QueuePair* qp = env_.objects.qps().find(handle);
  return qp != nullptr && qp->state() != abi::QpState::reset ? qp : nullptr;
}

// The slice rejects a stranger's doorbell, but what came with it stays out here and is checked too.
WorkQueue* DoorbellPath::owned_queue(const UarWrite& write) const {
  const std::uint32_t handle = write.data & abi::kUarHandleMask;
  const std::uint32_t flags = write.data & ~abi::kUarHandleMask;
  if (write.word == kSrqWord) {
    const SharedReceiveQueue* srq = env_.objects.srqs.find(handle);
    return srq != nullptr && srq->uar_page == write.page ? &shared_queues_[handle] : nullptr;
  }
  const QueuePair* qp = write.word == kQpWord ? live_qp(handle) : nullptr;
  if (qp == nullptr || qp->uar_page != write.page) return nullptr;
  if (flags == abi::kUarQpSend) return &sends_[handle].queue;
  return flags == abi::kUarQpRecv ? &receives_[handle].own_receives : nullptr;
}

void DoorbellPath::on_work(QueueWork work) {
  work_signal_.span(static_cast<std::uint32_t>(work.kind) + 1, now(), now());
  handle_signal_.set(work.handle, now());
  const DoorbellTimes times{now(), now()};
  if (work.kind == QueueKind::shared_receive) {
    if (env_.objects.srqs.find(work.handle) != nullptr)
      shared_queues_[work.handle].on_doorbell(times);
    return;
  }
  if (live_qp(work.handle) == nullptr) return;
  if (work.kind == QueueKind::receive) {
    receives_[work.handle].own_receives.on_doorbell(times);
  } else {
    send_work_.on_doorbell(sends_[work.handle]);
  }
}

void DoorbellPath::on_reject(const Reject& reject) const {
  constexpr auto kReasons = std::to_array<std::string_view>(
      {"its handle names no object", "its object belongs to another context's page",
       "it needs offset 0, 4 or 8 and exactly one flag"});
  const UarWrite& write = reject.write;
  env_.scope.diagnose(
      "bad_doorbell",
      fmt::format("doorbell {:#010x} at word {} of UAR page {}: {}", write.data, write.word,
                  write.page, kReasons[static_cast<std::size_t>(reject.reason) % kReasons.size()]),
      now());
}

}  // namespace pvrdma
