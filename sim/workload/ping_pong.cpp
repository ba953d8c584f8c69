#include "sim/workload/ping_pong.h"

namespace pvrdma::sim {

PingPong::PingPong(Testbed& testbed, const Channel& channel, Tally& tally, Cpu& client, Cpu& server)
    : testbed_(testbed),
      tally_(tally),
      size_(static_cast<std::uint32_t>(channel.max_size())),
      client_(testbed, channel, channel.src, client, Endpoint::Role::both),
      server_(testbed, channel, channel.dst, server, Endpoint::Role::both) {
  connect_ends(client_, server_, channel);
  Route::Listener& listener = *this;
  routes_[0].emplace(testbed, channel, tally, client_, server_, Branch::delivery, listener);
  routes_[1].emplace(testbed, channel.reversed(), tally, server_, client_, Branch::delivery,
                     listener);
}

void PingPong::begin(const Round& round) {
  round_ = round;
  begun_ = 0;
  next_iteration(now());
  on_settled();
}

void PingPong::next_iteration(Time at) {
  const bool out_of_time = tally_.issued != 0 && at - tally_.start >= round_.duration;
  if (begun_ == round_.warmup + round_.count || out_of_time) {
    state_ = State::draining;
    return;
  }
  ++begun_;
  if (is_measured()) tally_.issue(at, size_);
  turn_ = 0;
  leg_start_ = at;
  state_ = State::to_serve;
}

void PingPong::on_settled() {
  if (state_ == State::idle) return;
  if (routes_[0]->has_failed() || routes_[1]->has_failed()) state_ = State::draining;
  const Route& route = *routes_[turn_];
  if (state_ == State::to_serve && route.in_flight() < route.channel().depth) serve();
  if (state_ == State::draining && is_quiet()) {
    state_ = State::idle;
    timeout_.cancel();
    testbed_.runner().task_finished();
  }
}

void PingPong::serve() {
  Route& route = *routes_[turn_];
  state_ = State::in_flight;
  route.add(0, size_, leg_start_, true, is_measured());
  route.ring(0);
  if (route.channel().is_datagram()) timeout_.ring_by(now() + testbed_.patience());
}

void PingPong::on_delivered(const Message& /*message*/, const Path* path) {
  if (state_ != State::in_flight) return;
  const Time at = routes_[1 - turn_]->cpu().time();
  if (turn_ == 0) {
    if (path != nullptr) first_leg_ = *path;
    turn_ = 1;
    leg_start_ = at;
    state_ = State::to_serve;
    return;
  }
  if (path != nullptr) {
    tally_.latency.add(std::array<const Path*, 2>{&first_leg_, path});
    tally_.complete(1, size_, at);
  }
  next_iteration(at);
}

void PingPong::on_failed(std::uint32_t /*qp*/, std::uint32_t /*sequence*/) {
  if (state_ == State::draining) return;
  if (is_measured()) ++tally_.failed;
  state_ = State::draining;
}

void PingPong::check_timeout() {
  if (state_ != State::in_flight) return;
  if (const Time due = leg_start_ + testbed_.patience(); due > now()) return timeout_.ring_by(due);
  routes_[turn_]->give_up();
  on_settled();
}

void PingPong::on_lost(const Message& message) {
  if (message.measured) {
    ++tally_.lost;
    tally_.extend_to(now());
  }
  next_iteration(now());
}

std::string PingPong::waits_for() const {
  const std::string there = routes_[0]->waits_for();
  const std::string back = routes_[1]->waits_for();
  return there.empty() || back.empty() ? there + back : there + "\n" + back;
}

}  // namespace pvrdma::sim
