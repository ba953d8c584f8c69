#include "sim/cli/watched_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <optional>
#include <stdexcept>

#include "model/core/input_error.h"
#include "sim/cli/commands.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/captions.h"
#include "sim/report/pcap_writer.h"
#include "sim/report/timeline.h"
#include "sim/study/forked_run.h"
#include "sim/study/trace_file.h"
#include "waves/wave_file.h"

namespace pvrdma::sim {
namespace {

template <typename Writer>
void close_and_commit(std::optional<Writer>& writer, OutputFile* file) {
  if (!writer) return;
  try {
    writer->close();
  } catch (const std::runtime_error& error) {
    // The writer knows only the temporary name, and gives the cause after it.
    const std::string_view message = error.what();
    throw std::runtime_error(
        fmt::format("cannot write '{}'{}", file->path(), message.substr(message.rfind(':'))));
  }
  file->commit();
}

/// Runs in the child.
Outcome simulate_and_record(const Job& job, Outputs& outputs, const Recordings& recordings) {
  const Config& config = job.config;
  ProgressBar bar;
  Hooks hooks;
  // A program has the terminal to itself.
  if (!std::holds_alternative<Program>(config.workload)) {
    hooks.progress = [&bar](const Progress& progress) {
      bar.show(fraction_of(progress),
               fmt::format("{:.3f} ms simulated", to_ns(progress.simulated) / 1e6));
      return true;
    };
  }
  std::optional<PcapWriter> pcap;
  if (recordings.pcap != nullptr) pcap.emplace(recordings.pcap->temp_path());
  std::optional<Timeline> timeline;
  if (recordings.timeline != nullptr) {
    timeline.emplace(recordings.timeline->temp_path(), job.report.computing.value_or(""));
    hooks.request = std::bind_front(&Timeline::add, &*timeline);
  }
  hooks.attach = [&](Monitor& monitor) {
    if (pcap) monitor.subscribe(*pcap, Monitor::kFrames);
    if (timeline) timeline->attach(monitor);
  };

  Outcome outcome = simulate_until_interrupted(config, hooks);
  outputs.attempt([&] { close_and_commit(pcap, recordings.pcap); });
  if (timeline) timeline->mark_saturated(outcome.results);
  outputs.attempt([&] { close_and_commit(timeline, recordings.timeline); });
  if (!outcome.wave_error.empty()) {
    complain(outcome.wave_error);
    outputs.note_failure();
  }
  if (timeline) std::ranges::move(timeline->warnings(), std::back_inserter(outcome.warnings));
  return outcome;
}

ChildResult run_in_child(const std::function<std::string()>& work) {
  ChildResult child{.status = ChildResult::Status::error, .text = "interrupted before it began"};
  run_in_children(
      1, {}, [&work](std::size_t) { return work(); },
      [&child](std::size_t, const ChildResult& end) { child = end; });
  return child;
}

/// The traced CQ is chosen before a run, but a run repeats itself.
void record_waves_again(Config config, std::uint32_t cq) {
  // A program may change files, so it is not run twice.
  if (std::holds_alternative<Program>(config.workload))
    return complain(fmt::format("for the waves of the CQ that differs, add --set trace.cq={}", cq));
  if (!config.waves || waves::names_descriptor(config.waves->path) ||
      !std::filesystem::is_regular_file(config.waves->path)) {
    return;
  }
  complain(fmt::format("recording the waves again, to show CQ {}; trace.cq chooses one", cq));
  config.settings.push_back({"trace.cq", std::to_string(cq)});
  const ChildResult child =
      run_in_child([&config] { return simulate_until_interrupted(config).wave_error; });
  if (!child.text.empty()) complain(child.text);
}

}  // namespace

Job prepare_watched(const Request& request) {
  ProgressBar bar;
  TraceCache traces(bar.hook());
  return prepare(request, &traces);
}

Report run_watched(const Job& job, Outputs& outputs, const Recordings& recordings) {
  // The child's last line says whether its recordings were written, and any CQ that they lack.
  ChildResult child = run_in_child([&] {
    const Outcome outcome = simulate_and_record(job, outputs, recordings);
    return fmt::format("{}\n{}{}", to_text(outcome), outputs.failed() ? 'n' : 'y',
                       outcome.untraced_cq ? std::to_string(*outcome.untraced_cq) : "");
  });
  if (child.status == ChildResult::Status::bad_input) throw InputError(child.text);
  if (child.status == ChildResult::Status::done) {
    const std::size_t end = child.text.rfind('\n');
    if (child.text[end + 1] == 'n') outputs.note_failure();
    const std::string cq = child.text.substr(end + 2);
    child.text.resize(end);
    if (!cq.empty()) record_waves_again(job.config, static_cast<std::uint32_t>(std::stoul(cq)));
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
