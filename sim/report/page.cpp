#include "sim/report/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/report/data_files.h"
#include "sim/report/json.h"

namespace pvrdma::sim {
namespace {

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{:.10g}", value) : "null";
}

template <typename Item, typename Write>
std::string json_array(const std::vector<Item>& items, Write write) {
  std::vector<std::string> written(items.size());
  std::ranges::transform(items, written.begin(), write);
  return fmt::format("[{}]", fmt::join(written, ","));
}

std::string line_series_json(const LineChart::Series& series) {
  return fmt::format(
      R"({{"name":{},"colour":{},"line":{},"markers":{},"points":{}}})", json_string(series.name),
      series.colour, series.style != LineChart::Style::markers,
      series.style != LineChart::Style::line, json_array(series.points, [](const auto& point) {
        return fmt::format("[{},{}]", json_number(point.first), json_number(point.second));
      }));
}

std::string tick_json(const LineChart::Tick& tick) {
  return fmt::format("[{},{}]", json_number(tick.x), json_string(tick.label));
}

std::string bar_series_json(const BarChart::Series& series) {
  return fmt::format(R"({{"name":{},"colour":{},"pieces":{}}})", json_string(series.name),
                     series.colour, json_array(series.pieces, [](const BarChart::Piece& piece) {
                       return fmt::format("[{},{},{}]", piece.bar, json_number(piece.from),
                                          json_number(piece.to));
                     }));
}

std::string_view scale_name(LineChart::Scale scale) {
  return std::array{"linear", "log", "log2"}.at(static_cast<std::size_t>(scale));
}

}  // namespace

Page::Page(std::string_view title) : title_(title) { element("h1", title); }

void Page::heading(std::string_view text) { element("h2", text); }

void Page::paragraph(std::string_view text) { element("p", text); }

void Page::warning(std::string_view text) { element("p", text, R"( class="warning")"); }

void Page::command(std::string_view text) { element("pre", text); }

void Page::table(const Table& table) {
  std::vector<std::string_view> alignment(table.header.size());
  for (std::size_t column = 0; column < alignment.size(); ++column) {
    if (table.is_numeric(column)) alignment[column] = R"( class="number")";
  }
  const auto add_row = [&](std::string_view tag, const Table::Row& row) {
    body_ += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      element(tag, row[column], alignment[column]);
    }
    body_ += "</tr>\n";
  };
  body_ += R"(<div class="table"><table>)";
  add_row("th", table.header);
  for (const Table::Row& row : table.rows) add_row("td", row);
  body_ += "</table></div>\n";
}

void Page::chart(const LineChart& chart) {
  std::vector<LineChart::Series> drawn = chart.series;
  std::erase_if(drawn, [](const LineChart::Series& series) { return series.points.empty(); });
  if (drawn.empty()) return;
  figure(chart.title, fmt::format(R"({{"kind":"line","x":{{"title":{},"scale":"{}","ticks":{}}},)"
                                  R"("y":{{"title":{},"scale":"{}"}},"series":{}}})",
                                  json_string(chart.x_title), scale_name(chart.x_scale),
                                  json_array(chart.x_ticks, tick_json), json_string(chart.y_title),
                                  scale_name(chart.y_scale), json_array(drawn, line_series_json)));
}

void Page::chart(const BarChart& chart) {
  if (chart.series.empty()) return;
  figure(chart.title,
         fmt::format(R"({{"kind":"bar","title":{},"legend":{},"bars":{},"series":{}}})",
                     json_string(chart.x_title), chart.legend, json_array(chart.bars, json_string),
                     json_array(chart.series, bar_series_json)));
}

void Page::begin_folded(std::string_view summary) {
  body_ += "<details>";
  element("summary", summary);
  body_ += "<section>\n";
}

void Page::end_folded() { body_ += "</section></details>\n"; }

std::string Page::html() const {
  const std::filesystem::path folder = data_folder() / "page";
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<section>\n{}</section>\n"
      "<script>\n{}\n</script>\n<script>\n{}</script>\n</body>\n</html>\n",
      html_text(title_), read_whole_file(folder / "page.css"), body_,
      read_whole_file(PVRDMA_CHART_JS), read_whole_file(folder / "page.js"));
}

void Page::element(std::string_view tag, std::string_view text, std::string_view attributes) {
  body_ += fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, html_text(text));
}

void Page::figure(std::string_view title, const std::string& json) {
  body_ += "<figure>";
  element("figcaption", title);
  body_ += fmt::format(R"(<div><canvas role="img" aria-label="{}"></canvas></div>)"
                       R"(<script type="application/json">{}</script></figure>)"
                       "\n",
                       html_text(title), json);
}

}  // namespace pvrdma::sim
