#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "model/core/time.h"
#include "model/dma/dma_request.h"
#include "model/objects/host_ring.h"
#include "model/qp/common/fetch_slots.h"
#include "model/qp/common/qp_environment.h"

namespace pvrdma {

/// When the steps before an index fetch ended.
struct DoorbellTimes {
  Time rung = 0;
  Time context = 0;
};

/// The device's side of a ring of WQEs: learns the producer index, fetches WQEs in batches, and
/// hands slots back. Its counts run free and wrap.
class WorkQueue {
 public:
  WorkQueue(QpEnvironment& env, FetchSlots& slots, DmaPurpose index_purpose, DmaPurpose wqe_purpose)
      : env_(env), slots_(slots), index_purpose_(index_purpose), wqe_purpose_(wqe_purpose) {}
  virtual ~WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  /// What a doorbell carried besides its handle, which the slice does not pass on.
  void note_doorbell(std::optional<std::uint32_t> producer);
  /// The slice says that it has work.
  void on_doorbell(DoorbellTimes times);
  void read_index(DoorbellTimes times);
  /// Fetches as many WQEs as there are, and there is room for.
  void top_up();
  /// Writes the consumer index.
  void release(std::uint32_t count);

  /// WQEs are known to be posted, and the prefetch window has no room to ask for them.
  bool waits_for_room() const { return state_.posted != state_.requested; }
  std::uint32_t posted() const { return state_.posted; }
  std::uint32_t released() const { return state_.released; }

 protected:
  /// Forgets everything, reads in flight too. Null leaves it without a ring.
  void attach(const HostRing* ring);
  std::uint32_t requested() const { return state_.requested; }
  /// When the latest index that has arrived was asked for.
  Time index_as_of() const { return state_.index_as_of; }
  bool index_in_flight() const { return state_.index_fetches > 0; }
  bool broken() const { return ring_ == nullptr; }
  /// Room in a prefetch window that holds `held` WQEs, or none while a read would be needlessly
  /// small.
  std::uint32_t prefetch_room(std::uint32_t held) const;
  /// Takes the WQE before `producer` from a doorbell, if it is the very next and there is room.
  bool claim_pushed(std::uint32_t producer);

  /// How many more WQEs to ask for.
  virtual std::uint32_t room() const = 0;
  virtual void on_posted(std::uint32_t /*first*/, std::uint32_t /*end*/, DoorbellTimes /*times*/,
                         const DmaResult* /*index*/) {}
  virtual void on_requested(std::uint32_t /*first*/, std::uint32_t /*end*/) {}
  /// How much of these slots the link carries; zero for all.
  virtual std::uint32_t packed_length(std::uint64_t /*address*/, std::uint32_t /*count*/) const {
    return 0;
  }
  virtual void on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) = 0;
  /// An index or WQEs have arrived.
  virtual void on_news() = 0;
  /// The ring is corrupt or unreachable, and is not touched again.
  virtual void on_broken() = 0;
  virtual std::string name() const = 0;

  const QpEnvironment& env() const { return env_; }

 private:
  struct State {
    std::uint32_t posted = 0;
    std::uint32_t requested = 0;
    std::uint32_t arrived = 0;
    std::uint32_t released = 0;
    std::uint32_t index_fetches = 0;
    bool index_wanted = false;  ///< As soon as one of the fetches in flight ends.
    std::optional<std::uint32_t> doorbell_index;
    DoorbellTimes latest_doorbell;
    Time index_as_of = 0;
  };

  std::optional<std::uint32_t> count_of(std::uint32_t index, std::uint32_t known) const;
  void learn(std::uint32_t count, DoorbellTimes times, const DmaResult* index);
  void on_index(std::uint32_t known, DoorbellTimes times, Time asked, const DmaResult& result);
  void on_wqes(const DmaResult& result);
  void give_up();

  QpEnvironment& env_;
  FetchSlots& slots_;
  DmaPurpose index_purpose_;
  DmaPurpose wqe_purpose_;
  const HostRing* ring_ = nullptr;
  std::uint32_t epoch_ = 0;
  State state_;
};

}  // namespace pvrdma
