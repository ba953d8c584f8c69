#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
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

  /// Checks the points that `mine` selects, and touches no file. Throws InputError.
  Sweep(const Request& base, std::vector<Axis> axes, const std::filesystem::path& folder,
        const Filter& mine = {});

  std::size_t size() const { return points_.size(); }
  /// Every file that a point reads.
  std::vector<std::string> input_files() const;

  /// Creates the folder, and returns the points that have yet to run. Those that met a limit or
  /// crashed are among them, since that may not happen again.
  std::vector<std::size_t> start() const;
  bool has_result(std::size_t point) const;
  /// `progress` is told how many of `points` are done.
  void run(const std::vector<std::size_t>& points, const ChildLimits& limits,
           const std::function<void(std::size_t)>& progress) const;
  /// A point without a result is reported as failed, with `missing` as the cause.
  SweepReport report(const std::string& missing) const;

 private:
  struct Point {
    std::vector<std::string> values;
    Request request;
    Report header;
    std::vector<std::string> files;
    std::filesystem::path result;
  };

  void check(Point& point);
  std::string simulate_point(const Point& point) const;

  std::vector<Axis> axes_;
  std::filesystem::path store_;
  std::map<std::size_t, Point> points_;
  std::map<std::string, std::size_t> file_hashes_;
  std::set<std::string> undetermined_;
};

}  // namespace pvrdma::sim
