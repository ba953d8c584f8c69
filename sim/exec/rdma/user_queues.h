#pragma once

// The provider's rings, each joined to a queue of the modelled driver. At a doorbell the new WQEs
// go through the driver's own post, so they cost and gain what a workload's do, design options
// included. What the device writes to a ring reaches the provider's at the same instant.

#include <rdma/ib_user_verbs.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/exec/rdma/address_space.h"
#include "sim/exec/rdma/event_file.h"
#include "sim/exec/rdma/traffic_log.h"
#include "sim/host/host.h"

namespace pvrdma::exec {

/// Where a ring is in the program.
struct RingPlace {
  std::shared_ptr<AddressSpace> space;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

/// What libibverbs knows an object by, and the events of it that were read.
class EventSource {
 public:
  EventSource(std::shared_ptr<EventFile> file, std::uint64_t user_handle)
      : file_(std::move(file)), user_handle_(user_handle) {}
  ~EventSource() { close(); }
  EventSource(const EventSource&) = delete;
  EventSource& operator=(const EventSource&) = delete;

  void raise_completion();
  void raise(abi::EventType type);
  /// Drops the events that were not read, and any that come later. Returns how many were read.
  std::uint32_t close();

 private:
  std::shared_ptr<EventFile> file_;  ///< Null for a CQ without a channel.
  std::uint64_t user_handle_;
  std::uint32_t reads_ = 0;
};

/// The WQEs that the provider writes.
class ProviderRing {
 public:
  /// Throws CallError with EINVAL if they do not fit.
  ProviderRing(const PinnedPages& header, std::uint32_t producer_offset, const PinnedPages& slots,
               std::uint64_t first_slot, std::uint32_t entries, std::uint32_t stride);

  /// The bytes of those that were written since the last call.
  std::vector<std::uint8_t> take_new();
  void reset() { taken_ = 0; }
  std::uint32_t stride() const { return stride_; }

 private:
  const PinnedPages& header_;
  std::uint32_t producer_offset_;
  const PinnedPages& slots_;
  std::uint64_t first_slot_;
  abi::RingGeometry geometry_;
  std::uint32_t stride_;
  std::uint32_t taken_ = 0;
};

class UserCq {
 public:
  UserCq(sim::Context& context, const ib_uverbs_create_cq& request, const RingPlace& ring,
         std::shared_ptr<EventFile> channel, std::shared_ptr<EventFile> async, TrafficLog& log);

  /// Charges `core` for the entries that the provider has taken. Returns whether there were any.
  bool catch_up(sim::Cpu& core);
  /// An empty poll. Only the first of a row can ring a doorbell, unless `each` is set.
  void note_empty(sim::Cpu& core, bool each);

  EventSource completions;
  EventSource events;

 private:
  PinnedPages ring_;
  bool was_empty_ = false;

 public:
  sim::CompletionQueue queue;
};

class UserSrq {
 public:
  UserSrq(std::shared_ptr<sim::ProtectionDomain> pd, const ib_uverbs_create_srq& request,
          const RingPlace& ring, std::shared_ptr<EventFile> async);

  void on_doorbell(sim::Cpu& core);

  EventSource events;

 private:
  std::shared_ptr<sim::ProtectionDomain> pd_;
  PinnedPages pages_;
  std::uint32_t max_sge_;
  ProviderRing ring_;

 public:
  sim::SharedReceiveQueue queue;
};

class UserQp {
 public:
  struct Parts {
    std::shared_ptr<sim::ProtectionDomain> pd;
    std::shared_ptr<UserCq> send_cq;
    std::shared_ptr<UserCq> recv_cq;
    std::shared_ptr<UserSrq> srq;
  };

  /// An `inline_limit` above `qp_init`'s is served from bounce buffers.
  UserQp(Parts parts, const sim::QpInit& qp_init, std::uint32_t inline_limit,
         const RingPlace& sends, const RingPlace& receives, std::shared_ptr<EventFile> async,
         std::uint64_t user_handle, TrafficLog& log);

  void on_send_doorbell(const Thread& thread, sim::Cpu& core);
  void on_receive_doorbell(sim::Cpu& core);
  /// Blocks, and throws DeviceError.
  void modify(const abi::QpAttr& attrs, std::uint32_t mask);

  const sim::QpInit init;
  const std::uint32_t max_inline;  ///< What the program is told.
  EventSource events;
  bool is_reset = true;

 private:
  /// Points the request at a copy of its data, or else makes it an ordinary one.
  void stage_inline(const Thread& thread, sim::SendRequest& request);

  Parts parts_;
  TrafficLog& log_;
  PinnedPages send_pages_;
  std::optional<PinnedPages> receive_pages_;
  ProviderRing sends_;
  std::optional<ProviderRing> receives_;
  sim::Buffer staged_;  ///< A slot of inline data for each WQE of the ring.
  std::uint32_t next_staged_ = 0;
  std::optional<sim::MemoryRegion>
      bounce_region_;  ///< Over `staged_`, if the device must fetch it.
  abi::Mac peer_{};

 public:
  sim::QueuePair pair;
};

}  // namespace pvrdma::exec
