#include "sim/report/timeline.h"

#include <fmt/format.h>

#include <cmath>

#include "model/core/quantity.h"

namespace pvrdma::sim {

void Timeline::add(const std::string& flow, std::uint64_t bytes, std::span<const Step> steps) {
  if (steps.empty() || ++requests_ > kMostRequests) return;
  Track& track = tracks_[flow];
  if (track.process == 0) track.process = file_.new_id();
  const double start = steps.front().start_ns;
  const double end = steps.back().end_ns;
  const auto busy = track.rows.upper_bound(start);
  const TraceEventFile::Id row =
      busy != track.rows.begin()
          ? track.rows.extract(std::prev(busy)).mapped()
          : file_.add_thread(track.process, fmt::format("in flight {}", track.rows.size() + 1));
  track.rows.emplace(end, row);

  file_.span({track.process, row}, format_quantity(bytes, Unit::size), "request", start, end);
  for (const Step& step : steps) {
    if (std::round(step.end_ns) == std::round(step.start_ns)) continue;
    file_.span({track.process, row}, std::string(step.stage), "stage", step.start_ns, step.end_ns,
               fmt::format(R"("requester":{},"node":{},"wait_ns":{:.3f})", step.requester,
                           step.node, step.wait_ns));
  }
}

void Timeline::mark_saturated(std::span<const Result> results) {
  for (const Result& result : results) {
    const auto track = tracks_.find(result.flow);
    if (track != tracks_.end()) track->second.saturated = result.load && result.load->saturated;
  }
}

std::vector<std::string> Timeline::warnings() const {
  std::vector<std::string> warnings;
  if (requests_ > kMostRequests)
    warnings.push_back(fmt::format("the timeline holds the first {} requests only", kMostRequests));
  if (slices_.is_full()) {
    warnings.push_back(fmt::format("the timeline holds the first {} events of the slices only",
                                   SliceTracks::kMostEvents));
  }
  return warnings;
}

void Timeline::close() {
  for (const auto& [flow, track] : tracks_)
    file_.name_process(track.process, track.saturated ? flow + " (saturated)" : flow);
  file_.close();
}

}  // namespace pvrdma::sim
