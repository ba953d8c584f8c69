#include "model/qp/transmit/pacer.h"

#include <algorithm>
#include <cmath>

#include "model/core/alarm.h"
#include "model/qp/transmit/dcqcn.h"
#include "model/qp/transmit/hpcc.h"
#include "model/roce/congestion.h"

namespace pvrdma {
namespace {

constexpr double kLeastRate = 1000;
constexpr std::uint32_t kFcsPreambleAndGap = 24;
/// For an adapter in a platform that does not state it.
constexpr Time kUsualRoundTrip = 10 * kMicrosecond;

Time time_at(double rate, std::uint32_t bytes) {
  return static_cast<Time>(8.0 * bytes * kSecond / rate);
}

void wait_for(SendContext& context, Stage stage) {
  if (context.waited_for == Stage::pace) return;
  context.waited_for = stage;
  context.pace->waiting_since = now();
}

}  // namespace

Pacer::Pacer(const QpEnvironment& env)
    : params_(env.params),
      needs_(needs_of_control(params_.cc.algorithm)),
      line_rate_(static_cast<double>(env.port_rate)),
      scope_(env.scope),
      qp_signal_(scope_.signal("qp.paced_qp", 16)),
      rate_signal_(scope_.signal("qp.pace_mbps", 24)),
      window_signal_(scope_.signal("qp.window_bytes", 32)),
      in_flight_signal_(scope_.signal("qp.in_flight_bytes", 32)) {}

void Pacer::configure(SendContext& context, double limit) {
  QueuePair& qp = *context.qp;
  const bool is_controlled =
      params_.cc.algorithm != kNoControl && qp.reliable() && qp.is_receiving();
  if (!context.pace && !is_controlled && limit == 0) return;
  if (!context.pace) context.pace = std::make_unique<Pace>();
  context.pace->limit = limit;
  if (!is_controlled) return;
  if (!context.pace->control) context.pace->control = make_control(qp);
  if (needs_.ecn && qp.route.encapsulation != roce::Encapsulation::v1)
    qp.route.traffic_class = (qp.route.traffic_class & ~roce::kEcnMarked) | roce::kEcnCapable;
}

std::unique_ptr<CongestionControl> Pacer::make_control(const QueuePair& qp) const {
  const CcParams& cc = params_.cc;
  const CongestionControl::Start start{
      line_rate_, qp.mtu, cc.base_round_trip != 0 ? cc.base_round_trip : kUsualRoundTrip, now()};
  if (cc.algorithm == kDcqcn) return std::make_unique<Dcqcn>(cc, start);
  if (cc.algorithm == kHpcc) return std::make_unique<Hpcc>(cc, start);
  return make_congestion_control(cc.algorithm, start);
}

CongestionControl::Allowance Pacer::allowance_of(const Pace& pace) const {
  CongestionControl::Allowance allowed{line_rate_};
  if (pace.control) allowed = pace.control->allowance(now());
  // fmax, since a user's control may have divided zero by zero.
  allowed.rate =
      std::min(std::fmax(allowed.rate, kLeastRate), pace.limit != 0 ? pace.limit : line_rate_);
  return allowed;
}

// It paces at the port's rate too, or the QP would fetch far ahead, and blunt its next cut.
Time Pacer::next_start(SendContext& context) const {
  Pace& pace = *context.pace;
  const CongestionControl::Allowance allowed = allowance_of(pace);
  pace.due = pace.last_start + time_at(allowed.rate, pace.last_bytes);
  if (pace.due <= now()) return pace.due;
  wait_for(context, allowed.rate < line_rate_ ? Stage::pace : Stage::transmit);
  return allowed.until > now() ? std::min(pace.due, allowed.until) : pace.due;
}

void Pacer::wait_for_window(SendContext& context) { wait_for(context, Stage::pace); }

std::uint32_t Pacer::ack_every(const SendContext& context) const {
  const auto usual = static_cast<std::uint32_t>(params_.ack_every);
  if (!takes_acks(*context.pace)) return usual;
  return is_beyond_window(*context.pace) ? 1 : std::min(usual, needs_.ack_every);
}

void Pacer::charge(SendContext& context, Frame& frame, bool is_request) {
  Pace& pace = *context.pace;
  if (is_request && takes_acks(pace)) frame.add_telemetry({.has_records = needs_.hop_records});
  const CongestionControl::Allowance allowed = allowance_of(pace);
  if (context.waited_for == Stage::pace) waited_ += now() - pace.waiting_since;
  // A busy QP whose turn came a little late has not lost that time.
  const Time slack =
      context.waited_for != Stage::schedule ? time_at(line_rate_, pace.last_bytes) : 0;
  pace.last_start = std::clamp(pace.due, now() - std::min(now(), slack), now());
  pace.last_bytes =
      static_cast<std::uint32_t>(frame.size()) + frame.extra_bytes() + kFcsPreambleAndGap;
  if (pace.control) pace.control->on_sent(pace.last_bytes, now());

  ++packets_;
  rates_ += static_cast<Counter>(allowed.rate / 1e6);
  qp_signal_.set(context.handle(), now());
  rate_signal_.set(allowed.rate / 1e6, now());
  window_signal_.set(allowed.window >= 0 && allowed.window < 0x1p32 ? allowed.window : 0, now());
  in_flight_signal_.set(pace.sent_bytes - pace.acknowledged_bytes, now());
}

void Pacer::count_in_flight(SendContext& context, roce::Psn end_psn, bool asks_for_ack) const {
  Pace& pace = *context.pace;
  if (!takes_acks(pace)) return;
  pace.sent_bytes += pace.last_bytes;
  pace.in_flight.push({end_psn, pace.sent_bytes});
  pace.asked_for_ack = asks_for_ack;
  pace.window_is_full = asks_for_ack && is_beyond_window(pace);
}

bool Pacer::is_beyond_window(const Pace& pace) const {
  return !pace.in_flight.empty() &&
         static_cast<double>(pace.sent_bytes - pace.acknowledged_bytes) >=
             allowance_of(pace).window;
}

void Pacer::on_response(SendContext& context, const Frame& frame) const {
  Pace& pace = *context.pace;
  if (!takes_acks(pace)) return;
  const roce::Psn unacked = context.requester.unacked();
  while (!pace.in_flight.empty() && pace.in_flight.front().end_psn - unacked <= 0)
    pace.acknowledged_bytes = pace.in_flight.pop().sent_bytes;
  if (const Telemetry* echo = frame.telemetry()) {
    pace.control->on_ack({now(), pace.acknowledged_bytes, pace.sent_bytes, now() - echo->sent_at,
                          echo->echoed_at - echo->received_at, echo->marks, echo->hops});
  }
  pace.window_is_full = pace.asked_for_ack && is_beyond_window(pace);
}

void Pacer::on_rewind(SendContext& context, bool after_loss) {
  Pace& pace = *context.pace;
  pace.in_flight.clear();
  pace.acknowledged_bytes = pace.sent_bytes;
  pace.window_is_full = false;
  if (after_loss && pace.control) pace.control->on_loss(now());
}

bool Pacer::on_mark(SendContext& context) {
  ++marked_;
  if (!needs_.cnps || !context.pace || now() < context.pace->next_cnp_at) return false;
  context.pace->next_cnp_at = now() + params_.cc.min_time_between_cnps;
  ++cnps_sent_;
  return true;
}

void Pacer::on_cnp(SendContext& context) {
  if (!needs_.cnps || !context.pace || !context.pace->control) return;
  ++cnps_handled_;
  context.pace->control->on_cnp(now());
}

}  // namespace pvrdma
