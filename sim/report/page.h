#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/report/spooled_table.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

struct LineChart {
  /// A trace is a thin, unbroken line, for many points.
  enum class Style : std::uint8_t { line_and_markers, line, markers, rings, trace };
  enum class Scale : std::uint8_t { linear, log, log2 };
  struct Series {
    std::string name;
    std::vector<std::pair<double, double>> points;
    Style style = Style::line_and_markers;
    int colour = -1;  ///< Series with the same number look alike; by default each has its own.
  };
  struct Tick {
    double x = 0;
    std::string label;
  };

  std::string title;
  std::string x_title;
  std::string y_title;
  Scale x_scale = Scale::linear;
  Scale y_scale = Scale::linear;
  std::vector<Tick> x_ticks;  ///< If there are any, they replace the usual ones. In order of x.
  std::vector<Series> series;
};

/// Horizontal bars made of coloured pieces.
struct BarChart {
  struct Piece {
    std::size_t bar = 0;  ///< An index into `bars`.
    double from = 0;
    double to = 0;
  };
  struct Series {
    std::string name;
    int colour = 0;
    std::vector<Piece> pieces;
  };

  std::string title;
  std::string x_title;
  bool legend = true;
  std::vector<std::string> bars;
  std::vector<Series> series;
};

/// Vertices in tiers, with the hosts lowest, and links coloured by their load.
struct GraphChart {
  struct Link {
    std::string from;
    std::string to;
    double load = 0;  ///< From 0 to 1.
  };

  std::string title;
  std::vector<std::string> hosts;
  std::vector<Link> links;
};

/// Adds the series if there is none of that name.
template <typename Series>
Series& series_named(std::vector<Series>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Series::name);
  return found != all.end() ? *found : all.emplace_back(Series{.name = name});
}

/// One HTML file that needs no network. Everything given to it is shown as plain text.
class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void warning(std::string_view text);
  /// Its lines and spaces stay as they are.
  void listing(std::string_view text);
  void table(const Table& table);
  /// Its rows are read only when the page is written.
  void table(const SpooledTable& table);
  /// A chart with nothing to show is left out. Neighbours stand side by side.
  void chart(const LineChart& chart);
  void chart(const BarChart& chart);
  void chart(const GraphChart& chart);
  /// What is added between these two starts folded away.
  void begin_folded(std::string_view summary);
  void end_folded();

  void write(const TextSink& sink) const;
  std::string html() const;

 private:
  void element(std::string_view tag, std::string_view text, std::string_view attributes = "");
  void figure(std::string_view title, const std::string& json);

  std::string title_;
  std::string body_;
  std::vector<std::pair<std::size_t, const SpooledTable*>> spooled_;  ///< With their places in it.
};

}  // namespace pvrdma::sim
