#include "sim/study/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <ranges>
#include <stdexcept>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/data_files.h"
#include "sim/report/json.h"
#include "sim/report/output_file.h"
#include "sim/study/forked_run.h"

namespace pvrdma::sim {
namespace {

const std::string kThisProgram = "/proc/self/exe";

std::size_t hash_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 16, '\0');
  std::size_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash = std::hash<std::string>()(fmt::to_string(hash) + block.substr(0, file.gcount()));
  }
  return hash;
}

std::optional<Report> stored_result(const std::filesystem::path& path) {
  try {
    return report_from_json(read_whole_file(path));
  } catch (const std::exception&) {
    return std::nullopt;  // Absent or damaged: either way the point runs again.
  }
}

bool would_recur(const Outcome& outcome) {
  static const std::vector<std::string> kAccidents{"time_limit", "memory_limit", "crash", "error",
                                                   "bad_input"};
  return !outcome.failure || std::ranges::count(kAccidents, outcome.failure->kind) == 0;
}

Axis parse_axis(const std::string& text) {
  const Setting setting = parse_setting(text);
  Axis axis{.key = setting.key};
  for (const auto part : std::views::split(std::string_view(setting.value), ',')) {
    const std::string value(trimmed({part.begin(), part.end()}));
    if (value.empty()) throw InputError(fmt::format("--vary {}: a value is empty", axis.key));
    if (std::ranges::count(axis.values, value) != 0) {
      throw InputError(fmt::format("--vary {}: '{}' is listed twice", axis.key, value));
    }
    axis.values.push_back(value);
    if (axis.values.size() > kMaxSweepPoints) break;
  }
  if (axis.values.empty()) throw InputError(fmt::format("--vary {} has no values", axis.key));
  return axis;
}

}  // namespace

std::vector<Axis> parse_axes(const std::vector<std::string>& texts) {
  std::vector<Axis> axes;
  std::size_t points = 1;
  for (const std::string& text : texts) {
    Axis axis = parse_axis(text);
    if (std::ranges::count(axes, axis.key, &Axis::key) != 0) {
      throw InputError(fmt::format("--vary {} is given twice", axis.key));
    }
    points *= axis.values.size();
    if (points > kMaxSweepPoints) {
      throw InputError(fmt::format("a sweep may have {} points at most", kMaxSweepPoints));
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

Sweep::Sweep(const Request& base, std::vector<Axis> axes, const std::filesystem::path& folder,
             const Filter& mine)
    : axes_(std::move(axes)), store_(folder / "points") {
  std::size_t count = 1;
  for (const Axis& axis : axes_) count *= axis.values.size();
  file_hashes_[kThisProgram] = hash_of_file(kThisProgram);
  for (std::size_t index = 0; index < count; ++index) {
    if (mine && !mine(index)) continue;
    Point& point = points_[index];
    point.request = base;
    std::size_t stride = count;
    for (const Axis& axis : axes_) {
      stride /= axis.values.size();
      point.values.push_back(axis.values[index / stride % axis.values.size()]);
    }
    check(point);
  }
}

void Sweep::check(Point& point) {
  std::vector<std::string> place;
  place.reserve(axes_.size());
  for (std::size_t i = 0; i < axes_.size(); ++i)
    place.push_back(axes_[i].key + "=" + point.values[i]);
  Job job;
  try {
    for (std::size_t i = 0; i < axes_.size(); ++i) point.request.set(axes_[i].key, point.values[i]);
    job = prepare(point.request);
  } catch (const InputError& error) {
    throw InputError(fmt::format("at {}: {}", fmt::join(place, ", "), error.what()));
  }
  point.header = job.report;
  point.files = job.files;

  std::string inputs = fmt::format("{} {}", job.report.command, file_hashes_.at(kThisProgram));
  for (const std::string& file : job.files) {
    if (!file_hashes_.contains(file)) file_hashes_[file] = hash_of_file(file);
    inputs += fmt::format(" {}", file_hashes_[file]);
  }
  point.result = store_ / fmt::format("{:016x}.json", std::hash<std::string>()(inputs));

  for (const Axis& axis : axes_) {
    if (is_undetermined(job.preset, axis.key)) undetermined_.insert(axis.key);
  }
}

std::vector<std::string> Sweep::input_files() const {
  const auto paths = std::views::keys(file_hashes_);
  return {paths.begin(), paths.end()};
}

std::vector<std::size_t> Sweep::start() const {
  std::filesystem::create_directories(store_);
  std::vector<std::size_t> pending;
  for (const auto& [index, point] : points_) {
    const std::optional<Report> stored = stored_result(point.result);
    if (stored && would_recur(stored->outcome)) continue;
    std::filesystem::remove(point.result);
    pending.push_back(index);
  }
  return pending;
}

bool Sweep::has_result(std::size_t point) const { return exists(points_.at(point).result); }

std::string Sweep::simulate_point(const Point& point) const {
  std::string outcome = to_text(simulate_until_interrupted(prepare(point.request).config));
  for (const std::string& file : point.files) {
    if (hash_of_file(file) != file_hashes_.at(file)) {
      throw std::runtime_error(fmt::format("'{}' changed during the sweep", file));
    }
  }
  return outcome;
}

void Sweep::run(const std::vector<std::size_t>& points, const ChildLimits& limits,
                const std::function<void(std::size_t)>& progress) const {
  std::size_t finished = 0;
  run_in_children(
      points.size(), limits, [&](std::size_t i) { return simulate_point(points_.at(points[i])); },
      [&](std::size_t i, const ChildResult& child) {
        const Point& point = points_.at(points[i]);
        Report report = point.header;
        report.outcome = outcome_from(child);
        if (report.outcome.failure && report.outcome.failure->kind == "interrupted") return;
        OutputFile(point.result).write(to_json(report));
        progress(++finished);
      });
}

SweepReport Sweep::report(const std::string& missing) const {
  SweepReport sweep;
  if (!undetermined_.empty()) {
    sweep.warnings.push_back(undetermined_warning({undetermined_.begin(), undetermined_.end()}));
  }
  for (const Axis& axis : axes_) sweep.keys.push_back(axis.key);
  for (const auto& [index, point] : points_) {
    Report absent = point.header;
    absent.outcome.failure = Failure{"not_run", missing};
    sweep.points.push_back({point.values, stored_result(point.result).value_or(absent)});
  }
  return sweep;
}

}  // namespace pvrdma::sim
