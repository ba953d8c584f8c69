#include "sim/workload/stream.h"

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

/// A core that posts looks at its CQ at least this often, as a real loop does between batches.
constexpr Time kLongestBurst = kMicrosecond;

}  // namespace

Stream::Stream(Testbed& testbed, const Channel& channel, Demand demand, Tally& tally,
               Cpu& requester, Cpu& responder)
    : demand_(std::move(demand)),
      tally_(tally),
      requester_(testbed, channel, channel.src, requester, Endpoint::Role::requester),
      responder_(testbed, channel, channel.dst, responder, Endpoint::Role::responder) {
  connect_ends(requester_, responder_, channel);
  Route::Listener& listener = *this;
  route_.emplace(testbed, channel, tally, requester_, responder_,
                 channel.is_datagram() ? Branch::delivery : Branch::completion, listener);
}

void Stream::begin(const Round& round, std::function<void()> finished) {
  round_ = round;
  finished_ = std::move(finished);
  issued_ = lists_left_ = 0;
  left_ = round.warmup + round.count;
  ends_at_ = kNever;
  const std::uint64_t qps = route_->channel().qps;
  shares_.assign(qps, {});
  ready_.clear();
  for (std::uint32_t turn = 0; turn < qps; ++turn) {
    const auto qp = static_cast<std::uint32_t>((next_qp_ + turn) % qps);
    // An open loop takes whichever QP has room, so it has no fixed shares.
    shares_[qp].left = demand_.is_open_loop() ? left_ : left_ / qps + (turn < left_ % qps ? 1 : 0);
    list_if_ready(qp);
  }
  demand_.begin(now() + round.delay);
  wake_.ring_by(now() + round.delay);
}

void Stream::offer(std::uint32_t size) {
  if (!finished_) return;
  demand_.add(now(), size);
  wake_.ring_by(now());
}

std::uint64_t Stream::room_for_lists(std::uint32_t qp) const {
  const Channel& channel = route_->channel();
  const std::uint64_t room = channel.depth - route_->in_flight(qp);
  return channel.post_list == 1 ? room : room / channel.post_list;
}

void Stream::list_if_ready(std::uint32_t qp) {
  Share& share = shares_[qp];
  if (share.listed || share.left == 0 || room_for_lists(qp) == 0) return;
  share.listed = true;
  ready_.push(qp);
}

void Stream::on_settled() {
  if (!finished_) return;
  if (route_->has_failed()) left_ = 0;
  post_what_is_due();
  if (left_ != 0 || route_->in_flight() != 0) return;
  if (route_->awaited() != 0 && !route_->has_failed()) return;
  wake_.cancel();
  std::exchange(finished_, {})();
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

    const std::uint32_t qp = ready_.front();
    if (lists_left_ == 0) lists_left_ = route_->channel().fills_qps ? room_for_lists(qp) : 1;
    if (shares_[qp].left != 0) post_list(qp, start);
    if (--lists_left_ != 0 && shares_[qp].left != 0) continue;
    lists_left_ = 0;
    ready_.drop_front();
    shares_[qp].listed = false;
    list_if_ready(qp);
  }
}

void Stream::post_list(std::uint32_t qp, Time start) {
  const Channel& channel = route_->channel();
  Share& share = shares_[qp];
  for (std::uint64_t count = std::min(channel.post_list, share.left); count != 0; --count) {
    if (issued_ == round_.warmup && round_.duration != kNever) ends_at_ = start + round_.duration;
    const bool measured = issued_++ >= round_.warmup;
    const std::uint32_t size = demand_.take();
    if (measured) {
      if (!share.first_measured) share.first_measured = route_->posted(qp);
      tally_.issue(route_->cpu().time(), size);
      if (demand_.is_open_loop()) tally_.load.offer(start, size);
    }
    --left_;
    const bool signalled = --share.left == 0 || share.unsignalled + 1 == channel.signal_every;
    share.unsignalled = signalled ? 0 : share.unsignalled + 1;
    route_->add(qp, size, start, signalled, measured);
  }
  route_->ring(qp);
  next_qp_ = qp + 1;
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
  if (message.measured) tally_.complete(1, message.size, responder_.cpu().time());
  if (path != nullptr) record(*path);
}

void Stream::on_lost(const Message& message) {
  if (message.measured) tally_.lose(now());
}

}  // namespace pvrdma::sim
