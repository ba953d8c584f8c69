#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/report/report.h"
#include "sim/study/children.h"
#include "sim/study/request.h"

namespace pvrdma::sim {

inline constexpr std::size_t kMaxSweepPoints = 10000;

struct Axis {
  std::string key;
  std::vector<std::string> values;
};

/// Reads each KEY=A,B,C. Throws InputError, also if their product is too large.
std::vector<Axis> parse_axes(const std::vector<std::string>& texts);

/// The product of some values. Each result is kept in a file named by a hash of all that it depends
/// on (the request, its files and this program), which is what lets a sweep resume or be shared.
class Sweep {
 public:
  using Filter = std::function<bool(std::size_t)>;

  /// Checks the points that `mine` selects, which are then numbered from 0, and touches no file.
  /// Throws InputError.
  Sweep(Request base, const std::vector<Axis>& axes, const std::filesystem::path& folder,
        const ProgressHook& progress, const Filter& mine = {});

  std::size_t size() const { return report_.points.size(); }
  /// Every file that a point reads.
  std::vector<std::string> input_files() const;
  void set_command(std::string command) { report_.command = std::move(command); }
  const SweepReport& report() const { return report_; }

  /// Creates the folder, and returns the points that have yet to run. Those that met a limit or
  /// crashed are among them, since that may not happen again.
  std::vector<std::size_t> start(const ProgressHook& progress) const;
  std::vector<std::size_t> without_result(std::vector<std::size_t> points) const;
  void run(const std::vector<std::size_t>& points, const ChildLimits& limits,
           const ProgressHook& progress);
  /// Nothing if its file is absent or damaged.
  std::optional<Report> result(std::size_t point) const;
  /// If it is of a program: gives what each point printed a name in the folder `output`.
  void publish_outputs() const;

 private:
  Request request_at(const std::vector<std::string>& values) const;
  void add_point(std::vector<std::string> values, std::set<std::string>& undetermined);
  std::filesystem::path file_of(std::size_t point, const char* type = "json") const;
  std::string simulate_point(std::size_t point);

  Request base_;
  std::filesystem::path store_;
  SweepReport report_;
  std::vector<std::size_t> point_hashes_;
  std::map<std::string, std::size_t> file_hashes_;
  TraceCache traces_;
};

}  // namespace pvrdma::sim
