#include "sim/study/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/shell_line.h"
#include "sim/report/data_files.h"
#include "sim/study/plugin.h"
#include "sim/study/prediction.h"
#include "sim/study/program_keys.h"
#include "sim/study/scenario_file.h"
#include "sim/study/test_flags.h"
#include "sim/study/user_rtl.h"

namespace pvrdma::sim {
namespace {

std::string find_scenario(const std::string& workload) {
  std::error_code ignored;
  if (workload.find_first_of("/.") != std::string::npos ||
      std::filesystem::is_regular_file(workload, ignored)) {
    return workload;
  }
  std::vector<std::string> names = test_names();
  for (const auto& file :
       std::filesystem::directory_iterator(data_folder() / "examples", ignored)) {
    if (file.path().extension() != ".toml") continue;
    if (file.path().stem() == workload) return file.path();
    names.push_back(file.path().stem());
  }
  throw unknown_name("test", workload, names);
}

InputError unknown_test_key(const std::string& key) {
  SystemParams params;
  ParameterTable table;
  params.declare(table);
  std::vector<std::string> names = table.names();
  for (const TestFlag& flag : test_flags()) names.push_back(flag.key);
  return unknown_name("parameter", key, names);
}

TestSpec read_test(const std::string& name, const std::vector<Setting>& settings) {
  TestSpec test{.name = name};
  for (const auto& [key, value] : settings) {
    if (!is_workload_key(key)) continue;
    const TestFlag* flag = find_test_flag(key);
    if (flag == nullptr) throw unknown_test_key(key);
    try {
      flag->apply(test, value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", flag->long_name(), error.what()));
    }
  }
  return test;
}

}  // namespace

void Request::set(const std::string& key, const std::string& value) {
  if (key == "preset") {
    preset = value;
  } else if (key == "seed") {
    seed = parse_quantity(value, Unit::count);
  } else if (key == "slice") {
    const auto* found = std::ranges::find(kSliceModeNames, lower_case(value));
    if (found == kSliceModeNames.end()) {
      throw unknown_name("slice", value, {kSliceModeNames.begin(), kSliceModeNames.end()});
    }
    slice = static_cast<SliceMode>(found - kSliceModeNames.begin());
    slice_stated = true;
  } else if (key == "rtl") {
    if (!std::filesystem::exists(value)) {
      throw InputError(fmt::format("there is no folder or file list '{}'", value));
    }
    rtl = value;
    if (!slice_stated) slice = SliceMode::lockstep;
  } else {
    std::erase_if(settings, [&key](const Setting& setting) { return setting.key == key; });
    settings.push_back({key, value});
  }
}

std::optional<std::string> Request::rtl_name() const {
  if (slice == SliceMode::tlm) return std::nullopt;
  return rtl.empty() ? cosim::built_in_rtl_name() : design_at(rtl).name();
}

std::vector<std::string> Request::arguments(const std::vector<std::string>& more) const {
  std::vector<std::string> words;
  if (!program) words.push_back(workload.starts_with('-') ? "./" + workload : workload);
  const auto add = [&words](std::string flag, std::string value) {
    words.push_back(std::move(flag));
    words.push_back(std::move(value));
  };
  for (const auto& [key, value] : settings) {
    const TestFlag* flag = find_test(workload) ? find_test_flag(key) : nullptr;
    const ProgramKey* own = program ? find_program_key(key) : nullptr;
    if (own != nullptr && *own->value != '\0') {
      add("--" + key, value);
    } else if (own != nullptr && value == "on") {
      words.push_back("--" + key);
    } else if (flag != nullptr && !flag->value.empty()) {
      add(flag->long_name(), value);
    } else if (flag != nullptr && value == "on") {
      words.push_back(flag->long_name());
    } else {
      add("--set", key + "=" + value);
    }
  }
  for (const std::string& plugin : plugins)
    add("--plugin", plugin.starts_with('-') ? "./" + plugin : plugin);
  if (preset != kDefaultPreset) add("--preset", preset);
  if (!rtl.empty()) add("--rtl", rtl.starts_with('-') ? "./" + rtl : rtl);
  if (slice != SliceMode::tlm || !rtl.empty()) {
    add("--slice", std::string(kSliceModeNames[static_cast<std::size_t>(slice)]));
  }
  if (seed != 1) add("--seed", std::to_string(seed));
  words.insert(words.end(), more.begin(), more.end());
  if (!program) return words;
  words.emplace_back("--");
  words.insert(words.end(), program->command.begin(), program->command.end());
  return words;
}

Report Job::report_of(Outcome outcome) const {
  Report full = report;
  full.outcome = std::move(outcome);
  return full;
}

Job prepare(const Request& request, TraceCache* traces) {
  Job job{.config = {.seed = request.seed, .slice = request.slice},
          .preset = read_preset(request.preset)};
  job.files = job.preset.files;
  for (const std::string& plugin : request.plugins) {
    job.files.insert(job.files.end(), {plugin, load_plugin(plugin)});
  }
  std::vector<Setting>& settings = job.config.settings;
  settings = job.preset.settings;
  Program* const program =
      request.program ? &job.config.workload.emplace<Program>(*request.program) : nullptr;
  if (program != nullptr) {
    read_program(*program, request.settings, settings, job.files);
  } else if (const std::optional<std::string> test = find_test(request.workload)) {
    job.config.workload = read_test(*test, request.settings);
  } else {
    ScenarioFile file =
        read_scenario(find_scenario(request.workload), settings, request.settings, traces);
    job.config.workload = std::move(file.scenario);
    std::ranges::copy(file.settings, std::back_inserter(settings));
    std::ranges::copy(file.files, std::back_inserter(job.files));
  }
  std::ranges::remove_copy_if(request.settings, std::back_inserter(settings), is_workload_key,
                              &Setting::key);
  if (program != nullptr) drop_provider_options(*program, settings);
  validate(job.config);
  if (request.runs_user_rtl()) {
    job.config.rtl = &build_of(request.rtl, cosim::RtlSize::large);
    std::ranges::copy(design_at(request.rtl).files_read, std::back_inserter(job.files));
  }
  job.report = {.command = fmt::format("pvrdma-sim {} {}", program != nullptr ? "exec" : "run",
                                       posix::shell_line(request.arguments())),
                .preset = request.preset,
                .prediction = is_prediction(job.preset, job.config),
                .seed = request.seed,
                .slice = std::string(kSliceModeNames[static_cast<std::size_t>(request.slice)]),
                .rtl = request.rtl_name()};
  if (program != nullptr) job.report.computing = describe_computing(*program);
  return job;
}

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || trimmed(text.substr(0, equals)).empty()) {
    throw InputError(fmt::format("'{}' is not of the form KEY=VALUE", text));
  }
  return {std::string(trimmed(text.substr(0, equals))),
          std::string(trimmed(text.substr(equals + 1)))};
}

}  // namespace pvrdma::sim
