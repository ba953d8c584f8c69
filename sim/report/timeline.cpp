#include "sim/report/timeline.h"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "model/core/quantity.h"
#include "sim/report/json.h"

namespace pvrdma::sim {
namespace {

/// The format counts in microseconds, and Perfetto in whole nanoseconds. Rounding the ends rather
/// than the lengths keeps each stage inside its request.
std::string span_members(double start_ns, double end_ns) {
  const double start = std::round(start_ns);
  return fmt::format(R"("ph":"X","ts":{:.3f},"dur":{:.3f})", start / 1000,
                     (std::round(end_ns) - start) / 1000);
}

}  // namespace

Timeline::Timeline(const std::string& path) : file_(path) {
  file_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

void Timeline::add(const std::string& flow, std::uint64_t bytes, std::span<const Step> steps) {
  if (steps.empty() || ++requests_ > kMostRequests) return;
  Track& track = tracks_.try_emplace(flow, Track{.process = tracks_.size() + 1}).first->second;
  const double start = steps.front().start_ns;
  const double end = steps.back().end_ns;
  std::size_t row = track.rows.size() + 1;
  if (const auto busy = track.rows.upper_bound(start); busy != track.rows.begin()) {
    row = track.rows.extract(std::prev(busy)).mapped();
  }
  track.rows.emplace(end, row);

  const std::string place = fmt::format(R"("pid":{},"tid":{})", track.process, row);
  event(fmt::format(R"("name":"{}","cat":"request",{},{})", format_quantity(bytes, Unit::size),
                    span_members(start, end), place));
  for (const Step& step : steps) {
    if (std::round(step.end_ns) == std::round(step.start_ns)) continue;
    event(fmt::format(
        R"("name":"{}","cat":"stage",{},{},"args":{{"requester":{},"node":{},"wait_ns":{:.3f}}})",
        step.stage, span_members(step.start_ns, step.end_ns), place, step.requester, step.node,
        step.wait_ns));
  }
}

void Timeline::mark_saturated(std::span<const Result> results) {
  for (const Result& result : results) {
    const auto track = tracks_.find(result.flow);
    if (track != tracks_.end()) track->second.saturated = result.load && result.load->saturated;
  }
}

void Timeline::close() {
  for (const auto& [flow, track] : tracks_) {
    event(fmt::format(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":{}}})",
                      track.process, json_string(track.saturated ? flow + " (saturated)" : flow)));
  }
  file_ << "\n]}\n";
  file_.close();
  if (!file_)
    throw std::runtime_error(fmt::format("cannot write the timeline: {}", std::strerror(errno)));
}

void Timeline::event(const std::string& members) {
  file_ << (std::exchange(first_event_, false) ? "\n{" : ",\n{") << members << '}';
}

}  // namespace pvrdma::sim
