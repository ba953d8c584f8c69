#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/monitor.h"
#include "sim/measure/path.h"

namespace pvrdma::sim {

/// Joins milestones to the operations that it was asked to follow, and ignores the rest.
class PathTracker : public Observer {
 public:
  explicit PathTracker(Monitor& monitor);
  ~PathTracker() override;
  PathTracker(const PathTracker&) = delete;
  PathTracker& operator=(const PathTracker&) = delete;

  /// The operations of a QP must be opened in the order of their sequence.
  void open(OperationId operation, const Path::Origin& origin);
  /// Null if it is not open.
  Path* find(OperationId operation);
  void close(OperationId operation);
  /// Closes whatever is open on a QP, whose handle may then be used again.
  void forget(std::uint32_t node, std::uint32_t qp);

  void on_milestone(const Milestone& milestone) override;

 private:
  struct Lane {
    std::uint32_t first = 0;  ///< The sequence of paths[0].
    Fifo<Path*> paths;
  };

  Lane& lane_of(std::uint32_t node, std::uint32_t qp);

  Monitor& monitor_;
  std::vector<std::vector<Lane>> lanes_;  ///< By node, then by handle.
  std::vector<std::unique_ptr<Path>> all_;
  std::vector<Path*> free_;
};

}  // namespace pvrdma::sim
