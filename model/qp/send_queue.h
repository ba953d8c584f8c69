#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/core/fifo.h"
#include "model/qp/work_queue.h"

namespace pvrdma {

struct Connection;

/// Brings send WQEs to a requester.
class SendQueue : public WorkQueue {
 public:
  SendQueue(Datapath& path, Connection& connection)
      : WorkQueue(path, DmaPurpose::send_index, DmaPurpose::send_wqe), connection_(connection) {}

  void reset(const HostRing* ring);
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
  void on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) override;
  void on_news() override;
  void on_broken() override;
  std::string name() const override;

  Connection& connection_;
  Fifo<Pushed> pushed_;
};

}  // namespace pvrdma
