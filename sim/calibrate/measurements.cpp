#include "sim/calibrate/measurements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <tuple>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/calibrate/csv_reader.h"
#include "sim/calibrate/perftest_reader.h"

namespace pvrdma::sim {
namespace {

/// The flags that a banner may leave out, since they belong to the other end.
constexpr std::array<std::pair<const char*, std::optional<std::uint64_t> TestSpec::*>, 8> kCounts{{
    {"-m", &TestSpec::mtu},
    {"-I", &TestSpec::inline_size},
    {"-q", &TestSpec::qps},
    {"-t", &TestSpec::tx_depth},
    {"-r", &TestSpec::rx_depth},
    {"-l", &TestSpec::post_list},
    {"-Q", &TestSpec::cq_mod},
    {"-o", &TestSpec::outstanding},
}};

auto kind_of(const TestSpec& test) {
  return std::tie(test.name, test.transport, test.atomic, test.events, test.bidirectional,
                  test.loopback, test.direction);
}

bool is_same_test(const TestSpec& a, const TestSpec& b) {
  return kind_of(a) == kind_of(b) && std::ranges::all_of(kCounts, [&](const auto& flag) {
           return !(a.*flag.second) || !(b.*flag.second) || a.*flag.second == b.*flag.second;
         });
}

void absorb(Curve& curve, const Curve& copy) {
  for (const auto& [flag, count] : kCounts) {
    if (!(curve.test.*count)) curve.test.*count = copy.test.*count;
  }
  for (const Sample& sample : copy.samples) {
    const bool client_has_it = copy.from_server && !curve.from_server &&
                               std::ranges::count(curve.samples, sample.bytes, &Sample::bytes) != 0;
    if (!client_has_it) curve.samples.push_back(sample);
  }
}

std::vector<Sample> median_of_each_size(std::vector<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::ns);
  std::map<std::uint64_t, std::vector<Sample>> sizes;
  for (const Sample& sample : samples) sizes[sample.bytes].push_back(sample);
  std::vector<Sample> medians;
  for (const auto& [bytes, repeats] : sizes) {
    Sample& median = medians.emplace_back(repeats[repeats.size() / 2]);
    median.ns = (median.ns + repeats[(repeats.size() - 1) / 2].ns) / 2;
    median.held_out = std::ranges::all_of(repeats, &Sample::held_out);
  }
  return medians;
}

std::vector<Curve> merge_copies(std::vector<Curve> runs) {
  std::ranges::stable_sort(runs, {}, &Curve::from_server);
  std::vector<Curve> curves;
  for (const Curve& run : runs) {
    const auto same = std::ranges::find_if(
        curves, [&run](const Curve& curve) { return is_same_test(curve.test, run.test); });
    if (same == curves.end()) {
      curves.push_back(run);
    } else {
      absorb(*same, run);
    }
  }
  for (Curve& curve : curves) curve.samples = median_of_each_size(std::move(curve.samples));
  return curves;
}

void check_one_link_type(const std::vector<Curve>& runs) {
  const auto roce = std::ranges::find(runs, Framing::roce, &Curve::framing);
  const auto infiniband = std::ranges::find(runs, Framing::infiniband, &Curve::framing);
  if (roce == runs.end() || infiniband == runs.end()) return;
  throw InputError(
      fmt::format("{} was measured on Ethernet and {} on InfiniBand; a preset has one link, so "
                  "calibrate each by itself",
                  roce->origin, infiniband->origin));
}

}  // namespace

Measurements read_measurements(const std::vector<std::string>& paths,
                               const std::vector<std::string>& systems) {
  Measurements all;
  CsvReader csv(systems);
  for (const std::string& path : paths) {
    if (!csv.read(path, all)) read_perftest(path, all);
  }
  csv.check_systems();
  if (all.curves.empty()) {
    all.warnings.emplace_back("there is no measurement that the model can be compared with");
    throw InputError(fmt::format("{}", fmt::join(all.warnings, "\n")));
  }
  check_one_link_type(all.curves);
  all.curves = merge_copies(std::move(all.curves));
  return all;
}

std::string label_of(const Curve& curve, const std::vector<Curve>& curves) {
  const TestSpec& test = curve.test;
  std::string label = test.name;
  if (test.transport == Transport::ud) label += " -c UD";
  if (test.atomic == AtomicKind::compare_swap) label += " -A CMP_AND_SWAP";
  if (test.events) label += " -e";
  if (test.bidirectional) label += " -b";
  if (test.loopback) label += " --loopback";
  if (test.direction == DmaDirection::write) label += " --direction write";
  for (const auto& flag : kCounts) {
    const auto differs = [&](const Curve& other) {
      return kind_of(other.test) == kind_of(test) && other.test.*flag.second != test.*flag.second;
    };
    if (const auto& count = test.*flag.second; count && std::ranges::any_of(curves, differs)) {
      label += fmt::format(" {} {}", flag.first, *count);
    }
  }
  return label;
}

std::optional<double> to_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<double> bandwidth_unit(std::string_view name) {
  const std::string unit = lower_case(name);
  if (unit == "mb/sec" || unit == "mib/sec" || unit == "mb/s" || unit == "mib/s") {
    return (1 << 20) / 1e9;
  }
  const bool gigabytes = name.starts_with("GB/") && name.ends_with('s');
  if (!gigabytes && (unit == "gb/sec" || unit == "gb/s" || unit == "gbps")) return 1.0 / 8;
  return std::nullopt;
}

}  // namespace pvrdma::sim
