#include "sim/report/slice_tracks.h"

#include <fmt/format.h>

#include <utility>

#include "model/slice/streams.h"

namespace pvrdma::sim {

void SliceTracks::attach(Monitor& monitor) {
  std::map<std::string, Track> by_signal;
  for (std::size_t i = 0; i < kStreams; ++i) {
    const std::string stream(name_of(static_cast<Stream>(i)));
    by_signal["slice." + stream] = {Track::Kind::transfers, stream};
    by_signal["slice." + stream + "_queue"] = {Track::Kind::depth, stream + " queue"};
  }
  for (const SignalInfo& signal : monitor.signals()) {
    const auto found = by_signal.find(signal.name);
    tracks_.push_back(found != by_signal.end() ? found->second : Track{});
    tracks_.back().node = signal.component;
  }
  monitor.subscribe(*this, Monitor::kSignals);
}

void SliceTracks::on_signal(const SignalChange& change) {
  if (change.signal >= tracks_.size() || change.kind == SignalChange::Kind::close) return;
  Track& track = tracks_[change.signal];
  if (track.kind == Track::Kind::depth && std::exchange(track.depth, change.value) == change.value)
    return;
  if (track.kind == Track::Kind::none || ++events_ > kMostEvents) return;
  const TraceEventFile::Id process = process_of(track.node);
  if (track.kind == Track::Kind::depth)
    return file_.counter(process, track.name, to_ns(change.at), change.value);
  if (track.thread == 0) track.thread = file_.add_thread(process, track.name);
  file_.instant({process, track.thread}, track.name, "slice", to_ns(change.at));
}

TraceEventFile::Id SliceTracks::process_of(const std::string& node) {
  TraceEventFile::Id& process = processes_[node];
  if (process == 0) file_.name_process(process = file_.new_id(), node + " slice");
  return process;
}

}  // namespace pvrdma::sim
