#include "sim/cli/watched_run.h"

#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>

#include "model/core/input_error.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/pcap_writer.h"
#include "sim/report/result_tables.h"
#include "sim/report/timeline.h"
#include "sim/study/forked_run.h"

namespace pvrdma::sim {
namespace {

/// Runs in the child. A recording that fails is removed, so that the parent cannot commit it.
Outcome simulate_and_record(const Config& config, const Recordings& recordings) {
  ProgressBar bar;
  Hooks hooks;
  hooks.progress = [&bar](const Progress& progress) {
    bar.show((static_cast<double>(progress.result) + progress.fraction) /
                 static_cast<double>(progress.results),
             fmt::format("{:.3f} ms simulated", to_ns(progress.simulated) / 1e6));
    return true;
  };
  std::optional<PcapWriter> pcap;
  if (recordings.pcap != nullptr) {
    pcap.emplace(recordings.pcap->temp_path());
    hooks.attach = [&pcap](Monitor& monitor) { monitor.subscribe(*pcap, Monitor::kFrames); };
  }
  std::optional<Timeline> timeline;
  if (recordings.timeline != nullptr) {
    timeline.emplace(recordings.timeline->temp_path());
    hooks.request = std::bind_front(&Timeline::add, &*timeline);
  }

  Outcome outcome = simulate_until_interrupted(config, hooks);
  const auto close = [&outcome](auto& writer, OutputFile* file) {
    try {
      if (writer) writer->close();
    } catch (const std::runtime_error& error) {
      std::filesystem::remove(file->temp_path());
      outcome.warnings.push_back(error.what());
    }
  };
  close(pcap, recordings.pcap);
  close(timeline, recordings.timeline);
  if (timeline && timeline->is_full()) {
    outcome.warnings.push_back(
        fmt::format("the timeline holds the first {} requests only", Timeline::kMostRequests));
  }
  return outcome;
}

}  // namespace

Report run_watched(const Job& job, Outputs& outputs, const Recordings& recordings) {
  std::vector<OutputFile*> files{recordings.pcap, recordings.timeline};
  std::erase(files, nullptr);
  // The names are chosen here, so that parent and child agree on them.
  for (OutputFile* file : files) file->temp_path();

  ChildResult child{.status = ChildResult::Status::error, .text = "interrupted before it began"};
  run_in_children(
      1, {}, [&](std::size_t) { return to_text(simulate_and_record(job.config, recordings)); },
      [&child](std::size_t, const ChildResult& result) { child = result; });
  if (child.status == ChildResult::Status::bad_input) throw InputError(child.text);
  if (child.status == ChildResult::Status::done) {
    for (OutputFile* file : files) outputs.attempt([file] { file->commit(); });
  }
  return job.report_of(outcome_from(child));
}

int conclude(const Outcome& outcome, const Outputs& outputs) {
  for (const Diagnostic& diagnostic : outcome.diagnostics) {
    complain(fmt::format("{} at {:.3f} ns: {}", diagnostic.component, to_ns(diagnostic.at),
                         diagnostic.message));
  }
  for (const std::string& warning : outcome.warnings) complain("warning: " + warning);
  if (outcome.failure) complain(describe(*outcome.failure));
  return outcome.failure || outputs.failed() ? kExitFailed : kExitDone;
}

}  // namespace pvrdma::sim
