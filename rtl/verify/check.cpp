#include "rtl/verify/check.h"

#include <fmt/core.h>

#include <algorithm>

namespace pvrdma::cosim {
namespace {

/// A tool's output may hold any bytes, and XML only some, so all but ASCII text becomes '?'.
std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\n') {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter >= ' ' && letter <= '~' ? letter : '?';
    }
  }
  return escaped;
}

}  // namespace

std::string junit_xml(const std::vector<Check>& checks, const std::string& rtl) {
  const auto skipped = std::ranges::count(checks, true, &Check::skipped);
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"pvrdma-sim verify\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n"
      "    <properties><property name=\"rtl\" value=\"{}\"/></properties>\n",
      checks.size(), std::ranges::count(checks, false, &Check::passed) - skipped, skipped,
      xml_text(rtl));
  for (const Check& check : checks) {
    xml += fmt::format(R"(    <testcase classname="{}" name="{}">)", xml_text(check.group),
                       xml_text(check.name));
    if (check.skipped) {
      xml += fmt::format("<skipped message=\"{}\"/></testcase>\n", xml_text(check.summary));
      continue;
    }
    xml += check.passed ? fmt::format("<system-out>{}</system-out>",
                                      xml_text(check.summary + '\n' + check.details))
                        : fmt::format(R"(<failure message="{}">{}</failure>)",
                                      xml_text(check.summary), xml_text(check.details));
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace pvrdma::cosim
