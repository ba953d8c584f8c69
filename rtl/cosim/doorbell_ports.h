#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/doorbell_unit.h"

namespace pvrdma::cosim {

/// What the ports alone say of doorbells: which must be rejected and which must give work. Of one
/// that may have crossed a set-up of its object, either outcome is right.
class DoorbellPorts {
 public:
  explicit DoorbellPorts(const SliceLimits& limits)
      : limits_{limits.qps, limits.cqs, limits.srqs} {}

  bool holds(const SliceSetup& setup) const;
  /// Returns how many handles it is the first to skip.
  std::uint32_t begin_setup(const SliceSetup& setup);
  void end_setup(const SliceSetup& setup);
  /// Returns whether it is sure to be accepted. `tick` is the time on the checker's clock.
  bool ring(UarWrite write, Cycle tick);

  /// These return what was expected, if the beat cannot be right.
  std::optional<std::string> work(const Beat& beat);
  std::optional<std::string> reject(const Beat& beat);

  /// The work that has been owed for longest.
  std::optional<Beat> owed_work();
  /// Forgets the doorbells from before `tick`, and returns a reject that one of them is owed.
  std::optional<Beat> owed_reject(Cycle tick);

 private:
  struct Object {
    bool present = false;
    std::uint32_t page = 0;
    std::uint32_t setups = 0;    ///< Accepted so far.
    std::uint32_t changing = 0;  ///< Those of them that are not yet done.
  };
  struct Doorbell {
    UarWrite write;
    std::optional<RejectReason> verdict;
    bool sure = true;
    std::uint32_t setups = 0;  ///< Of its object, when it came.
    Cycle tick = 0;
  };
  struct Queue {
    std::uint64_t rung = 0;  ///< Doorbells, less its rejects and its work.
    std::uint64_t owed = 0;  ///< The number of the doorbell that is sure to give work, or zero.
  };
  struct Owed {
    Doorbell doorbell;
    std::uint64_t number = 0;
  };

  Object object_of(UarWrite write) const;
  bool is_sure(const Doorbell& doorbell) const;
  Queue& queue(std::uint32_t kind, std::uint32_t handle);
  Queue& queue(UarWrite write);

  std::array<std::uint32_t, 3> limits_;
  std::array<std::vector<Object>, 3> objects_;
  std::unordered_map<std::uint64_t, Queue> queues_;
  Fifo<Doorbell> recent_;
  Fifo<Owed> owed_;
  std::uint64_t doorbells_ = 0;
};

}  // namespace pvrdma::cosim
