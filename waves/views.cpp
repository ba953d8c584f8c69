#include "waves/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <sstream>
#include <string_view>
#include <utility>

#include "waves/vcd_encoder.h"
#include "waves/view_files.h"

namespace pvrdma::waves {
namespace {

constexpr std::string_view kShippedViews =
#include "shipped_views.inc"
    ;

/// The lines of a GTKWave save file that show signals, and the filters that they refer to.
class ViewText {
 public:
  explicit ViewText(std::filesystem::path filter_folder) : folder_(std::move(filter_folder)) {}

  /// Shown only if a signal follows it.
  void add_heading(std::string heading) { heading_ = std::move(heading); }

  void add(const SignalInfo& signal) {
    if (!heading_.empty()) text_ += fmt::format("@200\n{}\n", std::exchange(heading_, {}));
    // The flags: 20 right-justified, 2 hexadecimal, 4 decimal, 8 binary, 2000 filtered.
    if (signal.labels.empty()) {
      text_ += signal.width == 1 ? "@28\n" : signal.width <= 24 ? "@24\n" : "@22\n";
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

void add_shipped_views(ViewText& view, const std::vector<SignalInfo>& signals) {
  std::map<std::string, const SignalInfo*> by_name;
  for (const SignalInfo& signal : signals) by_name[full_name(signal)] = &signal;
  std::istringstream lines{std::string(kShippedViews)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('-')) view.add_heading(line);
    const std::string name = line.substr(line.rfind(' ') + 1);
    const auto found = by_name.find(name.substr(0, name.find('[')));
    if (found != by_name.end()) view.add(*found->second);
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
  add_shipped_views(view, signals);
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
