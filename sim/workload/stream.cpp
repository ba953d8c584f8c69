#include "sim/workload/stream.h"

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

/// A core that posts looks at its CQ at least this often, as a real loop does between batches.
constexpr Time kLongestBurst = kMicrosecond;

}  // namespace

Stream::Stream(Testbed& testbed, const Channel& channel, Demand::Kind kind, double rate,
               Tally& tally, Cores& requester, Cores& responder)
    : is_open_loop_(kind != Demand::Kind::closed_loop),
      draws_qps_(channel.shape.access != Access::sequential),
      tally_(tally),
      exchange_(testbed, channel, tally, requester, responder, *this) {
  for (std::uint32_t thread = 0; thread < requester.size(); ++thread) {
    posters_.push_back(std::make_unique<Poster>(Demand(channel, testbed.seed(), kind, rate, thread),
                                                [this, thread] { on_settled(thread); }));
  }
}

void Stream::begin(const Round& round, std::function<void()> finished) {
  round_ = round;
  finished_ = std::move(finished);
  issued_ = 0;
  left_ = round.warmup + round.count;
  ends_at_ = kNever;
  const std::uint64_t qps = route_.channel().qps;
  shares_.assign(qps, {});
  for (const auto& poster : posters_) {
    poster->ready.clear();
    poster->lists_left = 0;
    poster->demand.begin(now() + round.delay);
    poster->wake.ring_by(now() + round.delay);
  }
  for (std::uint32_t turn = 0; turn < qps; ++turn) {
    const auto qp = static_cast<std::uint32_t>((next_qp_ + turn) % qps);
    // An open loop takes whichever QP has room, so like random access it has no fixed shares.
    shares_[qp].left =
        is_open_loop_ || draws_qps_ ? left_ : left_ / qps + (turn < left_ % qps ? 1 : 0);
    list_if_ready(qp);
  }
}

void Stream::offer(std::uint32_t size) {
  if (!finished_) return;
  posters_.front()->demand.add(now(), size);
  posters_.front()->wake.ring_by(now());
}

std::uint64_t Stream::room_for_lists(std::uint32_t qp) const {
  const Channel& channel = route_.channel();
  const std::uint64_t room = channel.depth - exchange_.in_flight(qp);
  return channel.post_list == 1 ? room : room / channel.post_list;
}

void Stream::list_if_ready(std::uint32_t qp) {
  Share& share = shares_[qp];
  if (draws_qps_ || share.listed || share.left == 0 || room_for_lists(qp) == 0) return;
  share.listed = true;
  poster_of(qp).ready.push(qp);
}

void Stream::on_settled(std::uint32_t thread) {
  if (!finished_) return;
  if (exchange_.has_failed()) left_ = 0;
  post_what_is_due(thread);
  if (left_ != 0 || !exchange_.is_quiet()) return;
  for (const auto& poster : posters_) poster->wake.cancel();
  std::exchange(finished_, {})();
}

bool Stream::may_post(std::uint32_t thread) {
  Poster& poster = *posters_[thread];
  const Channel& channel = route_.channel();
  const std::uint64_t window = channel.shape.window;
  if (left_ == 0 || (window != 0 && poster.in_flight + channel.post_list > window)) return false;
  if (!draws_qps_) return !poster.ready.empty();
  if (poster.ready.empty())
    poster.ready.push(thread + poster.demand.draw_qp() * exchange_.requester().threads());
  return room_for_lists(poster.ready.front()) != 0;
}

void Stream::post_what_is_due(std::uint32_t thread) {
  Poster& poster = *posters_[thread];
  const Cpu& cpu = route_.cpu(thread);
  const Time horizon = now() + kLongestBurst;
  while (may_post(thread)) {
    const Time meant = poster.demand.next_start();
    if (meant == kNever) return;
    const Time start = is_open_loop_ ? meant : std::max(meant, cpu.time());
    if (start >= ends_at_) {
      // Other threads of an open loop may have arrivals from before the end.
      if (is_open_loop_ && earliest_start() < ends_at_) return;
      wind_down();
      continue;
    }
    if (start > cpu.time() || cpu.time() > horizon)
      return poster.wake.ring_by(std::max(start, cpu.time()));

    const std::uint32_t qp = poster.ready.front();
    if (poster.lists_left == 0)
      poster.lists_left = route_.channel().fills_qps ? room_for_lists(qp) : 1;
    if (shares_[qp].left != 0) post_list(poster, qp, start);
    if (--poster.lists_left != 0 && shares_[qp].left != 0) continue;
    poster.lists_left = 0;
    poster.ready.drop_front();
    shares_[qp].listed = false;
    list_if_ready(qp);
  }
}

Time Stream::earliest_start() const {
  Time earliest = kNever;
  for (const auto& poster : posters_) earliest = std::min(earliest, poster->demand.next_start());
  return earliest;
}

void Stream::post_list(Poster& poster, std::uint32_t qp, Time start) {
  const Channel& channel = route_.channel();
  Share& share = shares_[qp];
  Cpu& cpu = route_.cpu(qp);
  const std::uint64_t requests = std::min({channel.post_list, share.left, left_});
  for (std::uint64_t count = requests; count != 0; --count) {
    if (issued_ == round_.warmup && round_.duration != kNever) ends_at_ = start + round_.duration;
    const bool measured = issued_++ >= round_.warmup;
    const std::uint32_t size = poster.demand.take();
    if (measured) {
      if (!share.first_measured) share.first_measured = route_.posted(qp);
      tally_.issue(cpu.time(), size);
      if (is_open_loop_) tally_.load.offer(start, channel.bytes_moved(size));
    }
    --left_;
    const bool signalled = --share.left == 0 || share.unsignalled + 1 == channel.signal_every ||
                           (count == 1 && channel.shape.may_leave_qps());
    share.unsignalled = signalled ? 0 : share.unsignalled + 1;
    route_.add(qp, size, start, signalled, measured, poster.demand.draw_place());
  }
  route_.ring(qp);
  if (channel.shape.host_cost != 0) cpu.spend(requests * channel.shape.host_cost);
  poster.in_flight += requests;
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

void Stream::record(const Path& path, std::uint32_t sequence) {
  if (const IdleCurve* idle = route_.channel().idle)
    tally_.slowdown.add(path.origin().bytes, path.latency(), *idle, sequence == 0);
  tally_.latency.add(path);
  if (is_open_loop_) tally_.load.serve(path.latency());
}

void Stream::on_completed(std::uint32_t qp, std::uint32_t first, std::uint32_t end,
                          const Path* path) {
  poster_of(qp).in_flight -= end - first;
  list_if_ready(qp);
  const std::uint32_t measured = count_measured(qp, first, end);
  if (measured == 0) return;
  const Channel& channel = route_.channel();
  if (channel.is_datagram()) return tally_.extend_to(route_.cpu(qp).time());
  // Sizes vary only where every request is signalled.
  tally_.complete(measured,
                  channel.bytes_moved(path != nullptr ? path->origin().bytes : channel.max_size()),
                  route_.cpu(qp).time());
  if (path != nullptr) record(*path, end - 1);
}

void Stream::on_failed(std::uint32_t qp, std::uint32_t sequence) {
  if (count_measured(qp, sequence, sequence + 1) == 0) return;
  ++tally_.failed;
  tally_.extend_to(route_.cpu(qp).time());
}

void Stream::on_delivered(const Message& message, const Path* path) {
  if (message.measured)
    tally_.complete(1, message.size, exchange_.responder().cpu(message.qp).time());
  if (path != nullptr) record(*path, message.sequence);
}

void Stream::on_lost(const Message& message) {
  if (message.measured) tally_.lose(now());
}

}  // namespace pvrdma::sim
