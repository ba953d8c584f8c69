#include "sim/tools/profiler.h"

#include <stdexcept>

#include "rtl/cosim/rtl_slice_factory.h"
#include "rtl/design/builder.h"
#include "sim/report/data_files.h"
#include "sim/report/json.h"
#include "sim/report/result_pages.h"
#include "sim/report/terminal.h"
#include "sim/study/prediction.h"
#include "sim/tools/request_log.h"
#include "sim/verbs/cluster_state.h"
#include "sim/workload/run_log.h"

namespace pvrdma::verbs {

struct Profiler::State {
  State(Cluster::State& profiled, const std::string& name, const PresetSettings& preset)
      : cluster(profiled),
        labels{.command = name,
               .preset = preset.name_,
               .prediction =
                   sim::is_prediction(*preset.file_, {sim::Scenario{}, profiled.config.settings}),
               .seed = profiled.config.seed,
               .slice = std::string(cosim::kSliceModeNames.at(
                   static_cast<std::size_t>(cosim::mode_of(profiled.config.slice))))},
        requests(profiled.system, name),
        run(profiled.system.monitor()) {}

  sim::Report report() const {
    sim::Report report = labels;
    if (report.slice != "tlm") report.rtl = cosim::built_in_rtl_name();
    run.describe(report.outcome, cluster.system.params());
    if (!report.outcome.failure) report.outcome.failure = requests.first_error();
    report.outcome.results = requests.results();
    return report;
  }

  Cluster::State& cluster;
  const sim::Report labels;
  sim::RequestLog requests;
  sim::RunLog run;
};

Profiler::Profiler(Cluster& cluster, const std::string& name, const PresetSettings& preset) {
  Cluster::State& profiled = *cluster.state_;
  if (profiled.listener != nullptr) throw std::logic_error("the cluster already has a Profiler");
  // A completion is matched to its request by their order.
  if (profiled.has_posted) {
    throw std::logic_error("make the Profiler before the first post_send(); restart() it later");
  }
  state_ = std::make_unique<State>(profiled, name, preset);
  profiled.listener = &state_->requests;
}

Profiler::~Profiler() { state_->cluster.listener = nullptr; }

void Profiler::restart() { state_->requests.restart(); }

std::map<std::string, std::vector<Profiler::StageTime>> Profiler::stages() const {
  std::map<std::string, std::vector<StageTime>> flows;
  for (const sim::Result& result : state_->requests.results()) {
    std::vector<StageTime>& own = flows[result.flow];
    for (const sim::StageTime& stage : result.stages)
      own.push_back({stage.name, stage.mean_ns, stage.wait_ns});
  }
  return flows;
}

std::string Profiler::text() const { return sim::terminal_report(state_->report()); }

std::string Profiler::json() const { return sim::to_json(state_->report()); }

std::string Profiler::html(const std::string& data_folder) const {
  sim::set_data_folder(data_folder);
  return sim::to_html(state_->report());
}

}  // namespace pvrdma::verbs
