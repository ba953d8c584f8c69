#include "model/qp/doorbell_path.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/abi/bytes.h"
#include "model/abi/options.h"
#include "model/qp/datapath.h"

namespace pvrdma {
namespace {

constexpr auto kWorkLabels =
    std::to_array<std::string_view>({"idle", "send", "receive", "shared_receive"});
constexpr std::uint32_t kQpWord = abi::kUarQpOffset / 4;
constexpr std::uint32_t kSrqWord = abi::kUarSrqOffset / 4;
constexpr std::uint32_t kNoWord = 3;

}  // namespace

DoorbellPath::DoorbellPath(Datapath& path)
    : path_(path),
      work_signal_(path.scope.signal("qp.work", 2, kWorkLabels)),
      handle_signal_(path.scope.signal("qp.work_handle", 16)) {}

void DoorbellPath::write_uar(std::uint32_t offset, std::span<const std::uint8_t> bytes) {
  const std::uint32_t page = offset / abi::kPageSize;
  const std::uint32_t in_page = offset % abi::kPageSize;
  if (bytes.size() != sizeof(std::uint32_t) || in_page % 4 != 0) {
    write_indexed(page, in_page, bytes);
    return;
  }
  const UarWrite write{page, std::min(in_page / 4, kNoWord), abi::load<std::uint32_t>(bytes)};
  path_.prefetch_connection(write.data & abi::kUarHandleMask);
  if (path_.options.doorbell_index || path_.options.wqe_push) {
    if (WorkQueue* queue = owned_queue(write)) queue->note_doorbell(std::nullopt);
  }
  path_.slice->doorbell(write);
}

void DoorbellPath::write_indexed(std::uint32_t page, std::uint32_t in_page,
                                 std::span<const std::uint8_t> bytes) {
  const auto doorbell = abi::load<abi::IndexedDoorbell>(bytes);
  const bool indexed =
      path_.options.doorbell_index && bytes.size() == sizeof doorbell &&
      (in_page == abi::kUarIndexedQpOffset || in_page == abi::kUarIndexedSrqOffset);
  const bool pushed = path_.options.wqe_push && in_page == abi::kUarPushOffset &&
                      bytes.size() >= sizeof doorbell + sizeof(abi::SendWqeHeader) &&
                      (doorbell.doorbell & ~abi::kUarHandleMask) == abi::kUarQpSend;
  if (!indexed && !pushed) {
    path_.scope.diagnose(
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
  path_.slice->doorbell(write);
}

// The slice rejects a stranger's doorbell, but what came with it stays out here and is checked too.
WorkQueue* DoorbellPath::owned_queue(const UarWrite& write) const {
  const std::uint32_t handle = write.data & abi::kUarHandleMask;
  const std::uint32_t flags = write.data & ~abi::kUarHandleMask;
  if (write.word == kSrqWord) {
    const SharedReceiveQueue* srq = path_.objects.srqs.find(handle);
    return srq != nullptr && srq->uar_page == write.page ? path_.shared_queues[handle].get()
                                                         : nullptr;
  }
  Connection* connection = write.word == kQpWord ? path_.connection(handle) : nullptr;
  if (connection == nullptr || connection->qp->uar_page != write.page ||
      connection->qp->state() == abi::QpState::reset)
    return nullptr;
  if (flags == abi::kUarQpSend) return &connection->send_queue;
  return flags == abi::kUarQpRecv ? &connection->own_receives : nullptr;
}

void DoorbellPath::on_work(QueueWork work) {
  work_signal_.span(static_cast<std::uint32_t>(work.kind) + 1, now(), now());
  handle_signal_.set(work.handle, now());
  const DoorbellTimes times{now(), now()};
  if (work.kind == QueueKind::shared_receive) {
    if (path_.objects.srqs.find(work.handle) != nullptr)
      path_.shared_queues[work.handle]->on_doorbell(times);
    return;
  }
  Connection* connection = path_.connection(work.handle);
  if (connection == nullptr || connection->qp->state() == abi::QpState::reset) return;
  if (work.kind == QueueKind::receive) {
    connection->own_receives.on_doorbell(times);
  } else if (path_.contexts.acquire(*connection, ContextCache::kSendDoorbell)) {
    connection->send_queue.on_send_doorbell(times);
  } else {
    connection->send_doorbell_at = now();
  }
}

void DoorbellPath::on_reject(const Reject& reject) const {
  constexpr auto kReasons = std::to_array<std::string_view>(
      {"its handle names no object", "its object belongs to another context's page",
       "it needs offset 0, 4 or 8 and exactly one flag"});
  const UarWrite& write = reject.write;
  path_.scope.diagnose(
      "bad_doorbell",
      fmt::format("doorbell {:#010x} at word {} of UAR page {}: {}", write.data, write.word,
                  write.page, kReasons[static_cast<std::size_t>(reject.reason) % kReasons.size()]),
      now());
}

void DoorbellPath::begin_index_fetch() {
  if (++index_fetches_ == path_.params.fetch_slots) path_.slice->set_scheduler_ready(false);
}

void DoorbellPath::end_index_fetch() {
  if (index_fetches_-- == path_.params.fetch_slots) path_.slice->set_scheduler_ready(true);
}

}  // namespace pvrdma
