#include "sim/study/flow_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "model/core/quantity.h"
#include "sim/study/load_keys.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kLongestName = 100;
constexpr std::size_t kMostSizeRanges = 1024;

std::string parse_name(const std::string& text) {
  if (trimmed(text).empty() || text.size() > kLongestName) {
    throw InputError(fmt::format("it must have 1 to {} bytes", kLongestName));
  }
  if (std::ranges::any_of(text, [](unsigned char byte) { return std::iscntrl(byte) != 0; })) {
    throw InputError("it may not hold control characters");
  }
  return text;
}

SizeRange read_size_range(const Entry& item) {
  const bool weighted = item.kind == Entry::Kind::table;
  if (weighted) item.allow_only({"size", "weight"});
  const Entry& size = weighted ? item.at("size") : item;
  SizeRange range = size.reading([&size] {
    const auto [low, high] = split_range(size.scalar());
    return SizeRange{parse_quantity(low, Unit::size), parse_quantity(high, Unit::size)};
  });
  if (const Entry* weight = item.find("weight")) {
    range.weight = weight->reading([weight] { return parse_fraction(weight->scalar()); });
  }
  return range;
}

std::vector<SizeRange> read_sizes(const Entry& entry) {
  const std::vector<Entry> items = entry.items();
  if (items.empty() || items.size() > kMostSizeRanges) {
    throw entry.error(fmt::format("size takes 1 to {} sizes or ranges", kMostSizeRanges));
  }
  std::vector<SizeRange> sizes(items.size());
  std::ranges::transform(items, sizes.begin(), read_size_range);
  return sizes;
}

/// Requests a second, from a frequency or from a bit rate of payload.
double parse_rate(const std::string& text, const Flow& flow) {
  const std::string lower = lower_case(trimmed(text));
  if (!lower.ends_with("bps") && !lower.ends_with("/s")) {
    const auto whole = static_cast<double>(parse_quantity(text, Unit::frequency));
    // A quantity is a whole number of hertz, which is too coarse for a slow flow.
    const bool prefixed = lower.find_first_of("kmg") != std::string::npos;
    return prefixed ? whole : std::strtod(lower.c_str(), nullptr);
  }
  double weights = 0;
  double bytes = 0;
  for (const SizeRange& range : flow.sizes) {
    weights += range.weight;
    bytes += range.weight * static_cast<double>(range.min + range.max) / 2;
  }
  if (bytes == 0) throw InputError("a bit rate needs a size above zero");
  return static_cast<double>(parse_quantity(text, Unit::bit_rate)) / (8 * bytes / weights);
}

std::vector<std::string> with_load_keys(std::vector<std::string> keys, bool of_trace) {
  for (const LoadKey& each : load_keys()) {
    if (each.fits_a_trace || !of_trace) keys.emplace_back(each.key);
  }
  return keys;
}

}  // namespace

const std::vector<std::string>& flow_keys() {
  static const std::vector<std::string> keys = with_load_keys(
      {"name", "src", "dst", "op", "transport", "size", "count", "duration", "warmup", "start",
       "rate", "qps", "depth", "events", "mtu", "inline", "qp_timeout"},
      false);
  return keys;
}

const std::vector<std::string>& trace_keys() {
  static const std::vector<std::string> keys =
      with_load_keys({"name", "file", "transport", "warmup", "qps", "depth", "events", "mtu",
                      "inline", "qp_timeout"},
                     true);
  return keys;
}

Flow read_flow(const Entry& table) {
  Flow flow;
  const auto read = [&table](const char* key, auto& field, const auto& parse) {
    if (const Entry* entry = table.find(key)) {
      field = entry->reading([&] { return parse(entry->scalar()); });
    }
  };
  const auto in = [](Unit unit) {
    return [unit](const std::string& text) { return parse_quantity(text, unit); };
  };
  if (table.key == "flow") table.at("op");
  if (const Entry* size = table.find("size")) flow.sizes = read_sizes(*size);
  read("name", flow.name, parse_name);
  read("op", flow.verb, parse_verb);
  read("transport", flow.transport, parse_transport);
  read("count", flow.count, in(Unit::count));
  read("duration", flow.duration, in(Unit::time));
  read("warmup", flow.warmup, in(Unit::count));
  read("start", flow.start, in(Unit::time));
  read("rate", flow.rate, [&flow](const std::string& text) { return parse_rate(text, flow); });
  read("qps", flow.qps, in(Unit::count));
  read("depth", flow.depth, in(Unit::count));
  read("events", flow.events, parse_switch);
  read("mtu", flow.mtu, in(Unit::size));
  read("inline", flow.inline_size, in(Unit::size));
  read("qp_timeout", flow.qp_timeout, in(Unit::count));
  for (const LoadKey& each : load_keys()) {
    read(each.key, flow.shape, [&](const std::string& text) {
      each.apply(flow.shape, text);
      return flow.shape;
    });
  }
  if (table.find("qps") == nullptr) flow.qps = std::max<std::uint64_t>(flow.shape.threads, 1);
  flow.table = flow.name;
  return flow;
}

std::pair<std::string_view, std::string_view> split_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {text, text};
  return {text.substr(0, dots), text.substr(dots + 2)};
}

Verb parse_verb(std::string_view text) {
  const auto found = std::ranges::find(verb_names(), lower_case(trimmed(text)));
  if (found == verb_names().end()) throw unknown_name("operation", text, verb_names());
  return static_cast<Verb>(found - verb_names().begin());
}

std::uint32_t parse_node(std::string_view text, std::uint32_t nodes) {
  const std::uint64_t node = parse_quantity(text, Unit::count);
  if (node >= nodes) {
    throw InputError(fmt::format("there is no node {}; with nodes = {} they are 0 to {}", node,
                                 nodes, nodes - 1));
  }
  return static_cast<std::uint32_t>(node);
}

Transport parse_transport(std::string_view text) {
  const std::string name = lower_case(trimmed(text));
  if (name == "rc") return Transport::rc;
  if (name == "ud") return Transport::ud;
  throw InputError(
      fmt::format("'{}' is not a transport of this adapter, which has RC and UD", text));
}

}  // namespace pvrdma::sim
