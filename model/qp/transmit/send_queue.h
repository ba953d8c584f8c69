#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/core/fifo.h"
#include "model/qp/common/qp_errors.h"
#include "model/qp/common/work_queue.h"
#include "model/qp/transmit/requester.h"

namespace pvrdma {

/// Brings send WQEs to a requester.
class SendQueue : public WorkQueue {
 public:
  /// What all send queues share.
  struct Services {
    QpEnvironment& env;
    FetchSlots& fetch_slots;
    QpErrors& errors;
    std::function<void(std::uint32_t handle)> on_new_work;
    Count pushed_wqes{env.scope, "qp.pushed_wqes"};
  };

  SendQueue(Services& services, Requester& requester)
      : WorkQueue(services.env, services.fetch_slots, DmaPurpose::send_index, DmaPurpose::send_wqe),
        services_(services),
        requester_(requester) {}

  /// Forgets everything, and serves `qp` unless that is null.
  void restart(const QueuePair* qp);
  /// A WQE came with a doorbell. It is kept until the slice has passed that doorbell.
  void note_pushed(std::uint32_t producer, std::span<const std::uint8_t> wqe);
  void on_send_doorbell(DoorbellTimes times);

 private:
  struct Pushed {
    std::uint32_t producer = 0;
    std::vector<std::uint8_t> wqe;
  };

  std::uint32_t room() const override;
  void on_posted(std::uint32_t first, std::uint32_t end, DoorbellTimes times,
                 const DmaResult* index) override;
  void on_requested(std::uint32_t first, std::uint32_t end) override;
  std::uint32_t packed_length(std::uint64_t address, std::uint32_t count) const override;
  void on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) override;
  void on_news() override;
  void on_broken() override;
  std::string name() const override;

  Services& services_;
  Requester& requester_;
  const QueuePair* qp_ = nullptr;
  Fifo<Pushed> pushed_;
  Time next_push_at_ = 0;
};

}  // namespace pvrdma
