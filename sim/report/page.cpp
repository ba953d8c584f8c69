#include "sim/report/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "posix/descriptor.h"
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

std::string html_element(std::string_view tag, std::string_view text, std::string_view attributes) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, html_text(text));
}

constexpr std::string_view kTableStart = R"(<div class="table"><table>)";
constexpr std::string_view kTableEnd = "</table></div>\n";

std::string html_row(std::string_view tag, const Table::Row& row,
                     const std::vector<Table::Column>& columns) {
  std::string html = "<tr>";
  for (std::size_t i = 0; i < row.size(); ++i) {
    html += html_element(tag, row[i], columns[i].numeric ? R"( class="number")" : "");
  }
  return html + "</tr>\n";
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
  const bool rings = series.style == LineChart::Style::rings;
  const bool thin = series.style == LineChart::Style::trace;
  return fmt::format(
      R"({{"name":{},"colour":{},"rings":{},"thin":{},"line":{},"markers":{},"points":{}}})",
      json_string(series.name), series.colour, rings, thin,
      series.style != LineChart::Style::markers && !rings,
      series.style != LineChart::Style::line && !thin,
      json_array(series.points, [](const auto& point) {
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

void Page::listing(std::string_view text) { element("pre", text); }

void Page::table(const Table& table) {
  const std::vector<Table::Column> columns = table.columns();
  body_ += kTableStart;
  body_ += html_row("th", table.header, columns);
  for (const Table::Row& row : table.rows) body_ += html_row("td", row, columns);
  body_ += kTableEnd;
}

void Page::table(const SpooledTable& table) {
  body_ += kTableStart;
  body_ += html_row("th", table.header(), table.columns());
  spooled_.emplace_back(body_.size(), &table);
  body_ += kTableEnd;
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

void Page::chart(const GraphChart& chart) {
  const auto link_json = [](const GraphChart::Link& link) {
    return fmt::format("[{},{},{:.3f}]", json_string(link.from), json_string(link.to), link.load);
  };
  figure(chart.title,
         fmt::format(R"({{"kind":"graph","hosts":{},"links":{}}})",
                     json_array(chart.hosts, json_string), json_array(chart.links, link_json)));
}

void Page::begin_folded(std::string_view summary) {
  body_ += "<details>";
  element("summary", summary);
  body_ += "<section>\n";
}

void Page::end_folded() { body_ += "</section></details>\n"; }

void Page::write(const TextSink& sink) const {
  const std::filesystem::path folder = data_folder() / "page";
  sink(
      fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<section>\n",
                  html_text(title_), posix::read_file(folder / "page.css")));
  const std::string_view body = body_;
  std::size_t written = 0;
  for (const auto& [place, table] : spooled_) {
    sink(body.substr(written, place - written));
    written = place;
    const std::vector<Table::Column> columns = table->columns();
    table->for_each_row([&](const Table::Row& row) { sink(html_row("td", row, columns)); });
  }
  sink(body.substr(written));
  sink(fmt::format("</section>\n<script>\n{}\n</script>\n<script>\n{}</script>\n</body>\n</html>\n",
                   posix::read_file(PVRDMA_CHART_JS), posix::read_file(folder / "page.js")));
}

std::string Page::html() const {
  std::string all;
  write([&all](std::string_view part) { all += part; });
  return all;
}

void Page::element(std::string_view tag, std::string_view text, std::string_view attributes) {
  body_ += html_element(tag, text, attributes);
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
