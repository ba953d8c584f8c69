#include "sim/calibrate/measurements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/calibrate/csv_reader.h"
#include "sim/calibrate/measured_run.h"
#include "sim/calibrate/noise_fit.h"
#include "sim/calibrate/perftest_reader.h"
#include "sim/study/load_keys.h"

namespace pvrdma::sim {
namespace {

struct CountFlag {
  const char* name;
  const char* key;
  std::optional<std::uint64_t> TestSpec::* count;
};

/// The flags that a banner may leave out, since they belong to the other end.
constexpr auto kCounts = std::to_array<CountFlag>({
    {"-m", "mtu", &TestSpec::mtu},
    {"-I", "inline", &TestSpec::inline_size},
    {"-q", "qps", &TestSpec::qps},
    {"-t", "tx_depth", &TestSpec::tx_depth},
    {"-r", "rx_depth", &TestSpec::rx_depth},
    {"-l", "post_list", &TestSpec::post_list},
    {"-Q", "cq_mod", &TestSpec::cq_mod},
    {"-o", "outs", &TestSpec::outstanding},
});

auto kind_of(const TestSpec& test) {
  return std::tie(test.name, test.transport, test.atomic, test.events, test.bidirectional,
                  test.loopback, test.direction, test.shape);
}

void check_one_link_type(const std::vector<MeasuredRun>& all) {
  std::vector<Curve> runs;
  for (const MeasuredRun& run : all) {
    if (run.obstacle.empty() && !run.curve.samples.empty()) runs.push_back(run.curve);
  }
  const auto roce = std::ranges::find(runs, Framing::roce, &Curve::framing);
  const auto infiniband = std::ranges::find(runs, Framing::infiniband, &Curve::framing);
  if (roce == runs.end() || infiniband == runs.end()) return;
  throw InputError(
      fmt::format("{} was measured on Ethernet and {} on InfiniBand; a preset has one link, so "
                  "calibrate each by itself",
                  roce->origin, infiniband->origin));
}

void warn_of_several_devices(Measurements& all) {
  const auto first =
      std::ranges::find_if(all.curves, [](const Curve& curve) { return !curve.device.empty(); });
  const auto other = std::find_if(first, all.curves.end(), [&first](const Curve& curve) {
    return !curve.device.empty() && curve.device != first->device;
  });
  if (other == all.curves.end()) return;
  all.warnings.push_back(
      fmt::format("{} was measured on {} and {} on {}, but a preset has one adapter", first->origin,
                  first->device, other->origin, other->device));
}

}  // namespace

Measurements read_measurements(const std::vector<std::string>& paths,
                               const std::vector<std::string>& systems) {
  MeasuredRuns measured;
  CsvReader csv(systems);
  for (const std::string& path : paths) {
    if (!csv.read(path, measured)) read_perftest(path, measured);
  }
  csv.check_systems();
  check_one_link_type(measured.runs);
  const std::vector<Curve> tail_rows = std::move(measured.tails);
  Measurements all = merge_runs(std::move(measured));
  if (all.curves.empty()) {
    all.warnings.emplace_back("there is no measurement that the model can be compared with");
    throw InputError(fmt::format("{}", fmt::join(all.warnings, "\n")));
  }
  warn_of_several_devices(all);
  for (Curve& curve : all.curves) curve.test.exact = true;
  all.tails = tails_of(all.curves, tail_rows);
  return all;
}

bool is_same_test(const TestSpec& a, const TestSpec& b) {
  return kind_of(a) == kind_of(b) && std::ranges::all_of(kCounts, [&](const auto& flag) {
           return !(a.*flag.count) || !(b.*flag.count) || a.*flag.count == b.*flag.count;
         });
}

void complete_test(TestSpec& test, const TestSpec& copy) {
  for (const auto& [name, key, count] : kCounts) {
    if (!(test.*count)) test.*count = copy.*count;
  }
}

std::vector<Setting> flags_of(const TestSpec& test) {
  std::vector<Setting> flags;
  if (test.transport == Transport::ud) flags.push_back({"transport", "UD"});
  if (test.atomic == AtomicKind::compare_swap) flags.push_back({"atomic_type", "CMP_AND_SWAP"});
  if (test.events) flags.push_back({"events", "on"});
  if (test.bidirectional) flags.push_back({"bidirectional", "on"});
  if (test.loopback) flags.push_back({"loopback", "on"});
  if (test.direction == DmaDirection::write) flags.push_back({"direction", "write"});
  for (const CountFlag& flag : kCounts) {
    if (const auto& count = test.*flag.count) flags.push_back({flag.key, std::to_string(*count)});
  }
  for (const LoadKey& each : load_keys()) {
    if (each.text(test.shape) != each.text({})) flags.push_back({each.key, each.text(test.shape)});
  }
  return flags;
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
      return kind_of(other.test) == kind_of(test) && other.test.*flag.count != test.*flag.count;
    };
    if (const auto& count = test.*flag.count; count && std::ranges::any_of(curves, differs)) {
      label += fmt::format(" {} {}", flag.name, *count);
    }
  }
  for (const LoadKey& each : load_keys()) {
    const std::string text = each.text(test.shape);
    if (text != each.text({})) label += fmt::format(" --{} {}", each.key, text);
  }
  if (curve.percentile != 0) label += fmt::format(" ({}%)", curve.percentile);
  for (const auto& condition : curve.conditions) {
    const auto differs = [&](const Curve& other) {
      const auto found = other.conditions.find(condition.first);
      return is_same_test(other.test, test) && found != other.conditions.end() &&
             *found != condition;
    };
    if (!condition.second.empty() && std::ranges::any_of(curves, differs)) {
      label += fmt::format(" ({} {})", condition.first, condition.second);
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
