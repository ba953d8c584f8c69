#include "sim/calibrate/measured_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace pvrdma::sim {
namespace {

/// Repeats agree if the slower takes at most this much longer.
constexpr double kRepeatTolerance = 1.1;
/// Both ends of a run print nearly the same figure.
constexpr double kCopyTolerance = 1.01;

bool figures_agree(double a, double b, double tolerance = kRepeatTolerance) {
  return std::max(a, b) <= tolerance * std::min(a, b);
}

bool first_figures_agree(const Curve& a, const Curve& b, double tolerance) {
  if (a.samples.empty()) return false;
  const auto other = std::ranges::find(b.samples, a.samples.front().bytes, &Sample::bytes);
  return other != b.samples.end() && figures_agree(a.samples.front().ns, other->ns, tolerance);
}

/// The first condition that both state and in which they differ, or nothing.
std::string differing_condition(const Curve& a, const Curve& b) {
  for (const auto& [name, value] : a.conditions) {
    const auto other = b.conditions.find(name);
    if (other == b.conditions.end() || other->second == value) continue;
    return fmt::format("{}: '{}' against '{}'", name, value, other->second);
  }
  return "";
}

/// Often only one end shows why a run is unusable, as when only the server has a GPU.
void leave_out_other_ends(std::vector<MeasuredRun>& runs) {
  std::multimap<std::pair<std::string, std::string>, MeasuredRun*> by_qps;
  std::vector<const MeasuredRun*> left_out;
  for (MeasuredRun& run : runs) {
    if (run.local_qp != run.remote_qp) by_qps.emplace(std::pair(run.local_qp, run.remote_qp), &run);
    if (!run.obstacle.empty()) left_out.push_back(&run);
  }
  for (const MeasuredRun* run : left_out) {
    const auto leave_out = [run](MeasuredRun& other) {
      if (!other.obstacle.empty() || other.curve.test.name != run->curve.test.name) return;
      other.obstacle = fmt::format("it is the other end of the run at {}", run->curve.origin);
    };
    const std::pair mirrored(run->remote_qp, run->local_qp);
    if (by_qps.count(mirrored) == 1) {
      leave_out(*by_qps.find(mirrored)->second);
    } else if (!run->from_server) {
      for (MeasuredRun& other : runs) {
        if (other.from_server && is_same_test(other.curve.test, run->curve.test) &&
            first_figures_agree(other.curve, run->curve, kCopyTolerance)) {
          leave_out(other);
        }
      }
    }
  }
}

/// The runs that make one curve.
class Repeats {
 public:
  explicit Repeats(const MeasuredRun& first) : curve_(first.curve), runs_{&first} {}

  const Curve& curve() const { return curve_; }
  bool has_client() const { return !runs_.front()->from_server; }

  void add(const MeasuredRun& run) {
    complete_test(curve_.test, run.curve.test);
    if (!curve_.framing) curve_.framing = run.curve.framing;
    if (run.from_server != has_client()) {
      curve_.conditions.insert(run.curve.conditions.begin(), run.curve.conditions.end());
    }
    runs_.push_back(&run);
  }

  Curve merge(std::vector<std::string>& warnings) {
    std::map<std::uint64_t, std::vector<Figure>> sizes;
    for (const MeasuredRun* run : runs_) {
      for (const Sample& sample : run->curve.samples) sizes[sample.bytes].push_back({run, sample});
    }
    curve_.samples.clear();
    for (auto& [bytes, figures] : sizes) curve_.samples.push_back(median_of(std::move(figures)));
    for (const MeasuredRun* run : runs_) {
      const auto warn = [&](const std::string& text) {
        warnings.push_back(run->curve.origin + ": " + text);
      };
      if (used_.contains(run)) std::ranges::for_each(run->doubts, warn);
      const auto found = outliers_.find(run);
      if (found == outliers_.end()) continue;
      const std::size_t more = found->second.size() - 1;
      warn(found->second.front() + (more == 0 ? "" : fmt::format(", as are {} more of it", more)));
    }
    return curve_;
  }

 private:
  struct Figure {
    const MeasuredRun* run = nullptr;
    Sample sample;

    /// A client's comes before a server's, and a median before a mean.
    int rank() const { return (run->from_server ? 2 : 0) + (run->is_mean ? 1 : 0); }
  };

  std::string text_of(const Sample& sample) const {
    return curve_.is_latency() ? fmt::format("{:.4g} us", sample.ns / 1000)
                               : fmt::format("{:.4g} Gb/s", sample.gbps());
  }

  /// Of those that agree with the middle one. Of two middle ones that is the faster, since a
  /// disturbance only slows a run.
  Sample median_of(std::vector<Figure> figures) {
    std::ranges::stable_sort(figures, {}, [](const Figure& figure) {
      return std::pair(figure.rank(), figure.sample.ns);
    });
    const int best = figures.front().rank();
    const Figure middle = figures[(std::ranges::count(figures, best, &Figure::rank) - 1) / 2];
    std::vector<Sample> agreeing;
    for (const Figure& figure : figures) {
      if (!figures_agree(figure.sample.ns, middle.sample.ns)) {
        outliers_[figure.run].push_back(fmt::format(
            "{} of {} bytes gives {}{}, but {} at {}; they disagree, so the first is left out",
            curve_.test.name, figure.sample.bytes, text_of(figure.sample),
            figure.run->from_server ? " on the server" : "", text_of(middle.sample),
            middle.run->curve.origin));
      } else if (figure.rank() == best) {
        agreeing.push_back(figure.sample);
        used_.insert(figure.run);
      }
    }
    Sample median = agreeing[agreeing.size() / 2];
    median.ns = (median.ns + agreeing[(agreeing.size() - 1) / 2].ns) / 2;
    median.held_out = std::ranges::all_of(agreeing, &Sample::held_out);
    return median;
  }

  Curve curve_;
  std::vector<const MeasuredRun*> runs_;  // Clients come first.
  std::set<const MeasuredRun*> used_;
  std::map<const MeasuredRun*, std::vector<std::string>> outliers_;
};

/// Null if the run repeats none of them. Then `twin` is one that is the same test to the model.
Repeats* find_repeats(std::vector<Repeats>& all, const MeasuredRun& run, const Repeats*& twin) {
  Repeats* client = nullptr;
  for (Repeats& repeats : all) {
    if (!is_same_test(repeats.curve().test, run.curve.test)) continue;
    if (run.from_server && repeats.has_client()) {
      // A server has its own device and command line, so only its figures tell whose copy it is.
      if (first_figures_agree(run.curve, repeats.curve(), kRepeatTolerance)) return &repeats;
      if (client == nullptr) client = &repeats;
    } else if (differing_condition(run.curve, repeats.curve()).empty()) {
      return &repeats;
    } else if (twin == nullptr) {
      twin = &repeats;
    }
  }
  return client;
}

}  // namespace

Measurements merge_runs(MeasuredRuns measured) {
  Measurements merged{.warnings = std::move(measured.warnings)};
  leave_out_other_ends(measured.runs);
  std::ranges::stable_sort(measured.runs, {}, &MeasuredRun::from_server);
  std::vector<Repeats> all;
  for (const MeasuredRun& run : measured.runs) {
    const std::string& origin = run.curve.origin;
    if (!run.obstacle.empty()) {
      merged.warnings.push_back(fmt::format("{}: this run is left out: {}", origin, run.obstacle));
    }
    if (!run.obstacle.empty() || run.curve.samples.empty()) continue;
    const Repeats* twin = nullptr;
    if (Repeats* repeats = find_repeats(all, run, twin)) {
      repeats->add(run);
      continue;
    }
    if (twin != nullptr) {
      merged.warnings.push_back(fmt::format(
          "{}: this run is not merged with that at {} ({}); both are compared with the same "
          "simulation",
          origin, twin->curve().origin, differing_condition(run.curve, twin->curve())));
    }
    all.emplace_back(run);
  }
  for (Repeats& repeats : all) merged.curves.push_back(repeats.merge(merged.warnings));
  return merged;
}

}  // namespace pvrdma::sim
