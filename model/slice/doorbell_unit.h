#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"
#include "model/slice/streams.h"

namespace pvrdma {

inline constexpr std::uint32_t kUarHandleMask = 0xFF'FFFF;

/// What a doorbell asks for.
enum class Ring : std::uint8_t {
  send,
  receive,
  shared_receive,
  arm,
  arm_solicited,
  poll,
  malformed,
};

Ring ring_of(UarWrite write);

/// The rules of the doorbell unit, without time. Each step appends its outputs to `out`.
class DoorbellUnit {
 public:
  struct Object {
    std::uint16_t owner_page = 0;
    bool present = false;
    std::uint8_t waiting = 0;  ///< A bit for each QueueKind. It outlives the object.
  };

  DoorbellUnit(const SliceLimits& limits, std::vector<Beat>& out);

  /// Returns the arm that it passes to the CQ unit, if the doorbell is one.
  std::optional<CqControl> ring(UarWrite write);
  /// Every set-up goes on to the CQ unit, which reports it done.
  CqControl set_up(const SliceSetup& setup);
  /// Hands the longest-waiting queue to the scheduler, unless it has been removed since.
  void dequeue();
  void reset();

  std::size_t waiting() const { return ready_.size(); }
  Object state(ObjectKind kind, std::uint32_t handle) const {
    const std::vector<Object>& objects = tables_[static_cast<std::size_t>(kind)].objects;
    return handle < objects.size() ? objects[handle] : Object{};
  }
  /// How many handles below this one no set-up has reached yet.
  std::uint32_t skipped_by(const SliceSetup& setup) const;

 private:
  struct Table {
    std::uint32_t limit = 0;
    std::vector<Object> objects;
  };

  Table& table(ObjectKind kind) { return tables_[static_cast<std::size_t>(kind)]; }
  bool holds(const SliceSetup& setup) const;

  std::array<Table, 3> tables_;
  Fifo<QueueWork> ready_;
  std::vector<Beat>& out_;
};

}  // namespace pvrdma
