#include "waves/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <span>
#include <sstream>
#include <string_view>
#include <utility>

#include "waves/vcd_encoder.h"
#include "waves/view_files.h"

namespace pvrdma::waves {
namespace {

/// The first follows a request from node 0 to node 1. In the rest, a failing node replaces 0.
constexpr auto kShippedViews = std::to_array<std::string_view>({
#include "shipped_views.inc"
});
constexpr std::string_view kFirstNode = "node.0";

using SignalsByName = std::map<std::string, const SignalInfo*>;

bool is_a_count(const SignalInfo& signal) {
  return signal.width <= 24 || signal.name.ends_with("_bytes");
}

/// It changes too often to be read as numbers.
bool is_a_curve(const SignalInfo& signal) {
  return signal.name == "qp.pace_mbps" || signal.name == "switch.queue_bytes";
}

/// The lines of a GTKWave save file that show signals, and the filters that they refer to.
class ViewText {
 public:
  explicit ViewText(std::filesystem::path filter_folder) : folder_(std::move(filter_folder)) {}

  /// Shown only if a signal follows it.
  void add_heading(std::string heading) { heading_ = std::move(heading); }

  void add(const SignalInfo& signal) {
    if (!heading_.empty()) text_ += fmt::format("@200\n{}\n", std::exchange(heading_, {}));
    // The flags: 20 right-justified, 2 hexadecimal, 4 decimal, 8 binary, 2000 filtered,
    // 8000 analog, 20000 a further row for that.
    if (is_a_curve(signal)) {
      text_ += "@8024\n";
    } else if (signal.labels.empty()) {
      text_ += signal.width == 1 ? "@28\n" : is_a_count(signal) ? "@24\n" : "@22\n";
    } else {
      const auto filter =
          filters_.try_emplace(signal.name, filters_.size() + 1, signal.labels).first;
      text_ += fmt::format("@2024\n^{} {}\n", filter->second.first, filter_path(signal.name));
    }
    // GTKWave shows only what follows the last dot, which is seldom enough.
    std::string alias = signal.name;
    std::ranges::replace(alias, '.', '/');
    text_ += fmt::format("+{{{}}} {}", alias, full_name(signal));
    text_ += signal.width > 1 ? fmt::format("[{}:0]\n", signal.width - 1) : "\n";
    if (is_a_curve(signal)) text_ += "@20000\n-\n-\n";
  }

  const std::string& text() const { return text_; }

  std::vector<TextFile> filters() const {
    std::vector<TextFile> files;
    for (const auto& [name, filter] : filters_) {
      std::string lines;
      for (std::size_t value = 0; value < filter.second.size(); ++value) {
        const std::string_view label = filter.second[value];
        if (!label.empty()) lines += fmt::format("{} {}\n", value, label);
      }
      files.push_back({filter_path(name), lines});
    }
    return files;
  }

 private:
  std::string filter_path(const std::string& name) const { return folder_ / (name + ".txt"); }

  std::filesystem::path folder_;
  std::string heading_;
  std::string text_;
  std::map<std::string, std::pair<std::size_t, std::span<const std::string_view>>> filters_;
};

/// Such as "(node 1)".
std::string in_heading(std::string_view component) {
  std::string text = fmt::format("({})", component);
  std::ranges::replace(text, '.', ' ');
  return text;
}

void add_lead(ViewText& view, const SignalsByName& signals, const Lead& lead) {
  for (const SignalGroup& group : lead.groups) {
    view.add_heading(fmt::format("-Failure: {} {}", group.heading, in_heading(lead.component)));
    for (const std::string& name : group.signals) {
      const auto found = signals.find(lead.component + '.' + name);
      if (found != signals.end()) view.add(*found->second);
    }
  }
}

/// `component` takes the place of node 0.
void add_shipped_view(ViewText& view, const SignalsByName& signals, std::string_view text,
                      std::string_view component) {
  const auto replace = [](std::string& line, std::string_view old, std::string_view with) {
    if (const auto at = line.find(old); at != std::string::npos) line.replace(at, old.size(), with);
  };
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    replace(line, kFirstNode, component);
    replace(line, in_heading(kFirstNode), in_heading(component));
    if (line.starts_with('-') && line != "-") view.add_heading(line);
    const std::string name = line.substr(line.rfind(' ') + 1);
    const auto found = signals.find(name.substr(0, name.find('[')));
    if (found != signals.end()) view.add(*found->second);
  }
}

void add_views(ViewText& view, const std::vector<SignalInfo>& signals,
               const std::optional<Lead>& lead) {
  SignalsByName by_name;
  for (const SignalInfo& signal : signals) by_name[full_name(signal)] = &signal;
  if (lead) add_lead(view, by_name, *lead);
  add_shipped_view(view, by_name, kShippedViews.front(), kFirstNode);
  for (const std::string_view text : std::span(kShippedViews).subspan(1)) {
    add_shipped_view(view, by_name, text, lead ? std::string_view(lead->component) : kFirstNode);
  }
}

}  // namespace

std::string view_path(const std::string& wave_path) {
  std::filesystem::path path(wave_path);
  return path.extension() == ".gtkw" ? wave_path + ".gtkw"
                                     : path.replace_extension(".gtkw").string();
}

std::string write_view(const std::string& wave_path, const std::vector<SignalInfo>& signals,
                       const Focus& focus) {
  const std::filesystem::path path = std::filesystem::absolute(view_path(wave_path));
  ViewText view(std::filesystem::path(path).replace_extension(".filters"));
  add_views(view, signals, focus.lead);
  if (view.text().empty()) {
    for (const SignalInfo& signal : signals) view.add(signal);
  }
  // At zoom Z, GTKWave shows about 5 * 2^-Z units of time in a window of this width.
  const double zoom = -std::log2(std::max(static_cast<double>(focus.to - focus.from) / 5, 1.0));
  const std::string text = fmt::format(
      "[dumpfile] \"{}\"\n[savefile] \"{}\"\n[timestart] {}\n"
      "[size] 1500 950\n*{:.3f} {}\n[sst_expanded] 0\n[signals_width] 400\n{}",
      std::filesystem::absolute(wave_path).string(), path.string(), focus.from, zoom,
      focus.marker ? std::to_string(*focus.marker) : "-1", view.text());
  const std::vector<std::string> kept = write_unless_edited({path, text}, view.filters());
  if (kept.empty()) return {};
  return fmt::format("kept '{}' as edited; delete a view or a filter to have it written anew",
                     fmt::join(kept, "', '"));
}

}  // namespace pvrdma::waves
