#include "sim/study/sweep.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <ranges>
#include <stdexcept>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/descriptor.h"
#include "sim/report/captions.h"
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

bool would_recur(const Outcome& outcome) {
  static const std::vector<std::string> kAccidents{"time_limit", "memory_limit", "crash",
                                                   "error",      "bad_input",    "timeout"};
  return !outcome.failure || std::ranges::count(kAccidents, outcome.failure->kind) == 0;
}

Axis parse_axis(const std::string& text) {
  const Setting setting = parse_setting(text);
  Axis axis{.key = setting.key};
  std::set<std::string> seen;
  for (const auto part : std::views::split(std::string_view(setting.value), ',')) {
    const std::string value(trimmed({part.begin(), part.end()}));
    if (value.empty()) throw InputError(fmt::format("--vary {}: a value is empty", axis.key));
    if (!seen.insert(value).second) {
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

Sweep::Sweep(Request base, const std::vector<Axis>& axes, const std::filesystem::path& folder,
             const ProgressHook& progress, const Filter& mine)
    : base_(std::move(base)), store_(folder / "points"), traces_(progress) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.values.size();
    report_.keys.push_back(axis.key);
  }
  file_hashes_[kThisProgram] = hash_of_file(kThisProgram);
  report_.points.reserve(count);
  std::set<std::string> undetermined;
  for (std::size_t index = 0; index < count; ++index) {
    if (mine && !mine(index)) continue;
    progress(static_cast<double>(index) / static_cast<double>(count), "checking the points");
    std::vector<std::string> values;
    std::size_t stride = count;
    for (const Axis& axis : axes) {
      stride /= axis.values.size();
      values.push_back(axis.values[index / stride % axis.values.size()]);
    }
    add_point(std::move(values), undetermined);
  }
  traces_.stop_reporting();
  if (!undetermined.empty()) {
    report_.warnings.push_back(undetermined_warning({undetermined.begin(), undetermined.end()}));
  }
}

Request Sweep::request_at(const std::vector<std::string>& values) const {
  Request request = base_;
  for (std::size_t i = 0; i < values.size(); ++i) request.set(report_.keys[i], values[i]);
  return request;
}

void Sweep::add_point(std::vector<std::string> values, std::set<std::string>& undetermined) {
  SweepReport::Point& point = report_.points.emplace_back();
  point.values = std::move(values);
  Job job;
  try {
    job = prepare(request_at(point.values), &traces_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("at {}: {}", title_of(report_, point), error.what()));
  }
  point.report = job.report;

  std::string inputs = fmt::format("{} {} {}", job.report.command, job.report.rtl.value_or(""),
                                   file_hashes_.at(kThisProgram));
  for (const std::string& file : job.files) {
    if (!file_hashes_.contains(file)) file_hashes_[file] = hash_of_file(file);
    inputs += fmt::format(" {}", file_hashes_[file]);
  }
  point_hashes_.push_back(std::hash<std::string>()(inputs));

  for (const std::string& key : report_.keys) {
    if (is_undetermined(job.preset, key)) undetermined.insert(key);
  }
}

std::filesystem::path Sweep::file_of(std::size_t point, const char* type) const {
  return store_ / fmt::format("{:016x}.{}", point_hashes_.at(point), type);
}

std::vector<std::string> Sweep::input_files() const {
  const auto paths = std::views::keys(file_hashes_);
  return {paths.begin(), paths.end()};
}

std::vector<std::size_t> Sweep::start(const ProgressHook& progress) const {
  std::filesystem::create_directories(store_);
  std::vector<std::size_t> pending;
  for (std::size_t point = 0; point < size(); ++point) {
    progress(static_cast<double>(point) / static_cast<double>(size()), "reading earlier results");
    const std::optional<Report> stored = result(point);
    if (stored && would_recur(stored->outcome)) continue;
    std::filesystem::remove(file_of(point));
    pending.push_back(point);
  }
  return pending;
}

std::vector<std::size_t> Sweep::without_result(std::vector<std::size_t> points) const {
  // Opening the folder makes NFS look again, where it would remember that a name was absent.
  std::error_code none_yet;
  const std::filesystem::directory_iterator refresh(store_, none_yet);
  std::erase_if(points, [&](std::size_t point) { return exists(file_of(point), none_yet); });
  return points;
}

/// Runs in the child. Returns the text of the point's file, or none if it was interrupted.
std::string Sweep::simulate_point(std::size_t point) {
  Job job = prepare(request_at(report_.points[point].values), &traces_);
  posix::Descriptor output;
  if (auto* program = std::get_if<Program>(&job.config.workload)) {
    const std::string path = file_of(point, "txt");
    output = posix::Descriptor(posix::checked(creat(path.c_str(), DEFFILEMODE), "write " + path));
    program->output = output.get();
    program->has_input = false;
  }
  const Report report = job.report_of(simulate_until_interrupted(job.config));
  for (const std::string& file : job.files) {
    if (!file_hashes_.contains(file) || hash_of_file(file) != file_hashes_.at(file)) {
      throw std::runtime_error(fmt::format("'{}' changed during the sweep", file));
    }
  }
  const std::optional<Failure>& failure = report.outcome.failure;
  return failure && failure->kind == "interrupted" ? "" : to_json(report);
}

void Sweep::run(const std::vector<std::size_t>& points, const ChildLimits& limits,
                const ProgressHook& progress) {
  const auto store = [&](std::size_t i, const ChildResult& child) {
    if (child.status == ChildResult::Status::done) {
      if (!child.text.empty()) OutputFile(file_of(points[i])).write(child.text);
      return;
    }
    Report failed = report_.points[points[i]].report;
    failed.outcome = outcome_from(child);
    OutputFile(file_of(points[i])).write(to_json(failed));
  };
  run_in_children(
      points.size(), limits, [&](std::size_t i) { return simulate_point(points[i]); }, store,
      progress);
}

void Sweep::publish_outputs() const {
  constexpr std::size_t kLongestTitle = 200;
  if (!base_.program) return;
  const std::filesystem::path folder = store_.parent_path() / "output";
  create_directories(folder);
  for (std::size_t point = 0; point < size(); ++point) {
    if (!exists(file_of(point, "txt"))) continue;
    std::string title = title_of(report_, report_.points[point]).substr(0, kLongestTitle);
    std::erase(title, ' ');
    std::ranges::replace(title, '/', '_');
    copy_file(file_of(point, "txt"), folder / fmt::format("{}-{}.txt", point + 1, title),
              std::filesystem::copy_options::overwrite_existing);
  }
}

std::optional<Report> Sweep::result(std::size_t point) const {
  try {
    return report_from_json(posix::read_file(file_of(point)));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace pvrdma::sim
