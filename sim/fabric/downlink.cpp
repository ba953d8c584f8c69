#include "sim/fabric/downlink.h"

#include <algorithm>
#include <string>

#include "sim/fabric/fabric.h"

namespace pvrdma::sim {

Downlink::Downlink(const Scope& scope, bool pfc, Cable& outward)
    : port_(("to_node_" + std::to_string(scope.node())).c_str(), {}, [this] { on_ready(); }),
      monitor_(scope.monitor()),
      pfc_(pfc),
      dropped_(scope, "link.rx_dropped"),
      pauses_(outward, scope, "link", Fabric::mac_of(scope.node())) {}

void Downlink::deliver(FrameRef& frame, Time arrival) {
  frame->tag().arrived = last_arrival_ = std::max(last_arrival_, arrival);
  if (held_.empty() && open_at_ <= last_arrival_) {
    hand_over(frame, last_arrival_);
    return;
  }
  if (held_.empty()) alarm_.ring_by(last_arrival_);
  held_.push({frame, last_arrival_});
}

void Downlink::hand_over(FrameRef& frame, Time at) {
  port_.send(*FrameHop::of(frame), at);
  open_at_ = port_.is_ready() ? port_.request_ended() : kNever;
}

void Downlink::on_ready() {
  open_at_ = port_.request_ended();
  if (!held_.empty()) alarm_.ring_by(open_at_);
}

void Downlink::serve_held() {
  while (!held_.empty() && open_at_ <= std::max(now(), held_.front().arrival)) {
    Held held = held_.pop();
    hand_over(held.frame, std::max(now(), held.arrival));
  }
  for (; !pfc_ && has_backlog(); ++dropped_) {
    monitor_.report(held_.pop().frame->tag().operation, Fate::dropped);
  }

  // All priorities share the node's one receive buffer.
  pauses_.set(0xff, has_backlog());
  if (!held_.empty()) alarm_.ring_by(has_backlog() ? open_at_ : held_.front().arrival);
}

}  // namespace pvrdma::sim
