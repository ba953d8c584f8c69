#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "model/abi/ring.h"
#include "model/abi/work.h"
#include "sim/host/objects.h"
#include "sim/host/verbs_types.h"

namespace pvrdma::sim {

class ReceiveQueue;
class SendQueue;

class CompletionQueue {
 public:
  /// `entries` is rounded up to a power of two. Polling and arming are charged to `cpu`.
  CompletionQueue(Context& context, std::uint32_t entries, Cpu* cpu = nullptr);
  ~CompletionQueue();

  std::optional<abi::Cqe> poll();
  /// Blocks until there is an entry, for no longer than `limit`.
  std::optional<abi::Cqe> wait(Time limit = kNever);
  bool has_entry() const { return is_written(taken_); }
  void arm(Arm arm = Arm::next);

  // A callback must not block.
  /// Called when an entry becomes visible, which is when a spinning thread would see it.
  void on_entry(std::function<void()> callback);
  /// Called from the interrupt handler.
  void on_event(std::function<void()> callback) { on_event_ = std::move(callback); }
  /// In place of on_entry(), for a consumer that keeps a copy of the ring and purges that itself.
  void mirror_to(Watch watch) {
    is_mirrored_ = true;
    ring_.watch(std::move(watch));
  }
  /// Charges another core from now on.
  void run_on(Cpu& cpu) { cpu_ = &cpu; }
  /// Notifications so far.
  std::uint64_t events() const { return events_; }

  std::uint32_t handle() const { return handle_.value(); }
  std::uint32_t entries() const { return geometry_.entries; }
  /// The header page, then the entries.
  Buffer& ring() { return ring_; }

 private:
  friend class QueuePair;

  std::uint64_t cqe_offset(std::uint32_t count) const {
    return abi::kPageSize + std::uint64_t{geometry_.slot(count) + 1} * stride_ - sizeof(abi::Cqe);
  }
  bool is_written(std::uint32_t count) const;
  void consume();
  void copy_message(const abi::Cqe& cqe, std::uint64_t cqe_at);
  /// Drops the unread entries of a QP that was reset or destroyed.
  void purge(std::uint32_t qp);
  void ring_doorbell(std::uint32_t flag);

  Context& context_;
  Cpu* cpu_;
  bool valid_bit_;
  bool is_mirrored_ = false;
  std::uint32_t stride_;
  abi::RingGeometry geometry_;
  std::uint32_t taken_ = 0;
  std::uint64_t events_ = 0;
  std::function<void()> on_event_;
  /// By QP handle, if messages may arrive inside entries.
  std::unordered_map<std::uint32_t, ReceiveQueue*> receivers_;
  std::unordered_map<std::uint32_t, SendQueue*> senders_;  ///< Those without a consumer index.
  Buffer ring_;
  PageDirectory directory_;
  DeviceHandle handle_;
};

}  // namespace pvrdma::sim
