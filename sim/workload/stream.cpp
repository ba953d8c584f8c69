#include "sim/workload/stream.h"

#include <algorithm>

namespace pvrdma::sim {
namespace {

/// A core that posts looks at its CQ at least this often, as a real loop does between batches.
constexpr Time kLongestBurst = kMicrosecond;

}  // namespace

Stream::Stream(Testbed& testbed, const Channel& channel, Demand demand, Tally& tally,
               Cpu& requester, Cpu& responder)
    : testbed_(testbed),
      demand_(std::move(demand)),
      tally_(tally),
      requester_(testbed, channel, channel.src, requester, Endpoint::Role::requester),
      responder_(testbed, channel, channel.dst, responder, Endpoint::Role::responder) {
  connect_ends(requester_, responder_, channel);
  Route::Listener& listener = *this;
  route_.emplace(testbed, channel, tally, requester_, responder_,
                 channel.is_datagram() ? Branch::delivery : Branch::completion, listener);
}

void Stream::begin(const Round& round) {
  round_ = round;
  active_ = true;
  issued_ = 0;
  left_ = round.warmup + round.count;
  measuring_since_ = ends_at_ = kNever;
  const std::uint64_t qps = route_->channel().qps;
  shares_.assign(qps, {});
  ready_.clear();
  for (std::uint32_t qp = 0; qp < qps; ++qp) {
    // An open loop takes whichever QP has room, so it has no fixed shares.
    shares_[qp].left = demand_.is_open_loop() ? left_ : left_ / qps + (qp < left_ % qps ? 1 : 0);
    list_if_ready(qp);
  }
  demand_.begin(now() + round.delay);
  wake_.ring_by(now() + round.delay);
}

void Stream::offer(std::uint32_t size) {
  if (!active_) return;
  demand_.add(now(), size);
  wake_.ring_by(now());
}

void Stream::list_if_ready(std::uint32_t qp) {
  Share& share = shares_[qp];
  const Channel& channel = route_->channel();
  if (share.listed || share.left == 0 ||
      route_->in_flight(qp) + channel.post_list > channel.depth) {
    return;
  }
  share.listed = true;
  ready_.push(qp);
}

void Stream::on_settled() {
  if (!active_) return;
  if (route_->has_failed()) left_ = 0;
  post_what_is_due();
  if (left_ == 0 && route_->in_flight() == 0) finish_if_done();
}

void Stream::post_what_is_due() {
  const Cpu& cpu = route_->cpu();
  const Time horizon = now() + kLongestBurst;
  while (left_ != 0 && !ready_.empty()) {
    const Time meant = demand_.next_start();
    if (meant == kNever) return;
    const Time start = demand_.is_open_loop() ? meant : std::max(meant, cpu.time());
    if (start >= ends_at_) {
      wind_down();
      continue;
    }
    if (start > cpu.time() || cpu.time() > horizon)
      return wake_.ring_by(std::max(start, cpu.time()));

    const std::uint32_t qp = ready_.pop();
    shares_[qp].listed = false;
    if (shares_[qp].left == 0) continue;
    post_list(qp, start);
    list_if_ready(qp);
  }
}

void Stream::post_list(std::uint32_t qp, Time start) {
  const Channel& channel = route_->channel();
  Share& share = shares_[qp];
  for (std::uint64_t count = std::min(channel.post_list, share.left); count != 0; --count) {
    if (issued_ == round_.warmup) {
      measuring_since_ = start;
      if (round_.duration != kNever) ends_at_ = start + round_.duration;
      if (on_measuring_) on_measuring_();
    }
    const bool measured = issued_++ >= round_.warmup;
    const std::uint32_t size = demand_.take();
    if (measured) {
      if (!share.first_measured) share.first_measured = route_->posted(qp);
      tally_.issue(start, size);
      if (demand_.is_open_loop()) tally_.load.offer(start, size);
    }
    --left_;
    const bool signalled = --share.left == 0 || share.unsignalled + 1 == channel.signal_every;
    share.unsignalled = signalled ? 0 : share.unsignalled + 1;
    route_->add(qp, size, start, signalled, measured);
  }
  route_->ring(qp);
}

/// Only a signalled request can tell that those before it are done, so some QPs need one more.
void Stream::wind_down() {
  ends_at_ = kNever;
  left_ = 0;
  for (Share& share : shares_) {
    share.left = share.unsignalled == 0 ? 0 : 1;
    left_ += share.left;
  }
}

std::uint32_t Stream::count_measured(std::uint32_t qp, std::uint32_t first,
                                     std::uint32_t end) const {
  const std::optional<std::uint32_t>& from = shares_[qp].first_measured;
  return from && end > *from ? end - std::max(first, *from) : 0;
}

void Stream::record(const Path& path) {
  tally_.latency.add(path);
  if (demand_.is_open_loop()) tally_.load.serve(path.latency());
}

void Stream::on_completed(std::uint32_t qp, std::uint32_t first, std::uint32_t end,
                          const Path* path) {
  list_if_ready(qp);
  last_event_ = now();
  const std::uint32_t measured = count_measured(qp, first, end);
  if (measured == 0) return;
  const Channel& channel = route_->channel();
  if (channel.is_datagram()) return tally_.extend_to(route_->cpu().time());
  // Sizes vary only where every request is signalled.
  tally_.complete(measured, path != nullptr ? path->origin().bytes : channel.max_size(),
                  route_->cpu().time());
  if (path != nullptr) record(*path);
}

void Stream::on_failed(std::uint32_t qp, std::uint32_t sequence) {
  if (count_measured(qp, sequence, sequence + 1) == 0) return;
  ++tally_.failed;
  tally_.extend_to(route_->cpu().time());
}

void Stream::on_delivered(const Message& message, const Path* path) {
  last_event_ = now();
  if (message.measured) tally_.complete(1, message.size, responder_.cpu().time());
  if (path != nullptr) record(*path);
}

void Stream::on_lost(const Message& message) { tally_.lost += message.measured ? 1 : 0; }

void Stream::finish_if_done() {
  if (route_->awaited() != 0 && !route_->has_failed()) {
    if (!route_->channel().is_datagram()) return;
    if (const Time due = last_event_ + testbed_.patience(); due > now()) return wake_.ring_by(due);
    route_->give_up();
  }
  active_ = false;
  wake_.cancel();
  testbed_.runner().task_finished();
}

}  // namespace pvrdma::sim
