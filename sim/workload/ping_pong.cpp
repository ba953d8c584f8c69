#include "sim/workload/ping_pong.h"

#include <algorithm>
#include <utility>

namespace pvrdma::sim {

PingPong::PingPong(Testbed& testbed, const Channel& channel, Tally& tally, Cores& client,
                   Cores& server)
    : tally_(tally),
      size_(static_cast<std::uint32_t>(channel.max_size())),
      client_(testbed, channel, channel.src, client, Endpoint::Role::both),
      server_(testbed, channel, channel.dst, server, Endpoint::Role::both) {
  connect_ends(client_, server_, channel);
  Route::Listener& listener = *this;
  routes_[0].emplace(testbed, channel, tally, client_, server_, Branch::delivery, listener);
  routes_[1].emplace(testbed, channel.reversed(), tally, server_, client_, Branch::delivery,
                     listener);
}

void PingPong::begin(const Round& round, std::function<void()> finished) {
  round_ = round;
  finished_ = std::move(finished);
  begun_before_ += std::exchange(begun_, 0);
  next_iteration(now());
  on_settled(0);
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

void PingPong::on_settled(std::uint32_t /*thread*/) {
  if (state_ == State::idle) return;
  if (routes_[0]->has_failed() || routes_[1]->has_failed()) state_ = State::draining;
  const Route& route = *routes_[turn_];
  if (state_ == State::to_serve && route.in_flight() < route.channel().depth) serve();
  if (state_ == State::draining && is_quiet()) {
    state_ = State::idle;
    finished_();
  }
}

bool PingPong::is_quiet() const {
  const bool failed = routes_[0]->has_failed() || routes_[1]->has_failed();
  return std::ranges::all_of(routes_, [failed](const std::optional<Route>& route) {
    return route->in_flight() == 0 && (failed || route->awaited() == 0);
  });
}

Task::Headway PingPong::headway() const {
  return {begun_before_ + begun_, (routes_[0]->headway().done + routes_[1]->headway().done) / 2};
}

void PingPong::serve() {
  Route& route = *routes_[turn_];
  state_ = State::in_flight;
  route.add(0, size_, leg_start_, true, is_measured());
  route.ring(0);
  if (const Time cost = route.channel().shape.host_cost; cost != 0) route.cpu().spend(cost);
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

void PingPong::on_lost(const Message& message) {
  if (state_ != State::in_flight) return;
  const Time at = routes_[0]->cpu().time();
  if (message.measured) tally_.lose(at);
  next_iteration(at);
}

std::string PingPong::waits_for() const {
  const std::string there = routes_[0]->waits_for();
  const std::string back = routes_[1]->waits_for();
  return there.empty() || back.empty() ? there + back : there + "\n" + back;
}

}  // namespace pvrdma::sim
