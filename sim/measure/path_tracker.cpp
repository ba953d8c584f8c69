#include "sim/measure/path_tracker.h"

#include <utility>

namespace pvrdma::sim {

PathTracker::PathTracker(Monitor& monitor) : monitor_(monitor) {
  monitor_.subscribe(*this, Monitor::kMilestones);
}

PathTracker::~PathTracker() { monitor_.unsubscribe(*this); }

PathTracker::Lane& PathTracker::lane_of(std::uint32_t node, std::uint32_t qp) {
  if (node >= lanes_.size()) lanes_.resize(node + 1);
  if (qp >= lanes_[node].size()) lanes_[node].resize(qp + 1);
  return lanes_[node][qp];
}

void PathTracker::open(OperationId operation, const Path::Origin& origin) {
  if (free_.empty()) free_.push_back(all_.emplace_back(std::make_unique<Path>()).get());
  Path* path = free_.back();
  free_.pop_back();
  path->begin(origin);

  Lane& lane = lane_of(operation.node, operation.qp);
  if (lane.paths.empty()) lane.first = operation.sequence;
  while (lane.paths.size() < operation.sequence - lane.first) lane.paths.push(nullptr);
  lane.paths.push(path);
}

Path* PathTracker::find(OperationId operation) {
  if (operation.node >= lanes_.size()) return nullptr;
  std::vector<Lane>& lanes = lanes_[operation.node];
  if (operation.qp >= lanes.size()) return nullptr;
  Lane& lane = lanes[operation.qp];
  const std::uint32_t index = operation.sequence - lane.first;
  return index < lane.paths.size() ? lane.paths[index] : nullptr;
}

void PathTracker::close(OperationId operation) {
  if (find(operation) == nullptr) return;
  Lane& lane = lanes_[operation.node][operation.qp];
  free_.push_back(std::exchange(lane.paths[operation.sequence - lane.first], nullptr));
  for (; !lane.paths.empty() && lane.paths.front() == nullptr; ++lane.first)
    lane.paths.drop_front();
}

void PathTracker::forget(std::uint32_t node, std::uint32_t qp) {
  const Lane& lane = lane_of(node, qp);
  while (!lane.paths.empty()) close({node, qp, lane.first});
}

void PathTracker::on_milestone(const Milestone& milestone) {
  Path* path = find(milestone.operation);
  if (path == nullptr) return;
  const Branch branch = milestone.operation.branch;
  if (branch == Branch::trunk || branch == path->origin().branch) path->reach(milestone);
}

}  // namespace pvrdma::sim
