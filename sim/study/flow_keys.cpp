#include "sim/study/flow_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "model/core/quantity.h"
#include "sim/study/load_keys.h"
#include "sim/study/size_distributions.h"
#include "sim/workload/size_mix.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kLongestName = 100;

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

std::vector<SizeRange> read_sizes(const Entry& entry, const Locate& locate) {
  if (entry.kind == Entry::Kind::scalar) {
    if (auto named = named_sizes(entry.text)) return *named;
    try {
      return {read_size_range(entry)};
    } catch (const InputError&) {
      if (const std::string path = locate(entry.text); std::filesystem::is_regular_file(path))
        return read_size_file(path);
      if (entry.text.find_first_of("0123456789") == 0) throw;
      throw entry.error(fmt::format(
          "size: '{}' is not a size, websearch, hadoop, storage, or a file beside the scenario",
          entry.text));
    }
  }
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
  const double bytes = flow.sizes.empty() ? 0 : SizeMix(flow.sizes).mean();
  if (!(bytes > 0)) throw InputError("a bit rate needs a size above zero");
  return static_cast<double>(parse_quantity(text, Unit::bit_rate)) / (8 * bytes);
}

std::vector<std::string> with_load_keys(std::vector<std::string> keys, bool of_trace) {
  for (const LoadKey& each : load_keys()) {
    if (each.fits_a_trace || !of_trace) keys.emplace_back(each.key);
  }
  return keys;
}

template <typename Field, typename Parse>
void read_key(const Entry& table, const char* key, Field& field, const Parse& parse) {
  if (const Entry* entry = table.find(key))
    field = entry->reading([&] { return parse(entry->scalar()); });
}

auto in(Unit unit) {
  return [unit](const std::string& text) { return parse_quantity(text, unit); };
}

template <typename Enum>
auto one_of(const char* what, const std::vector<std::string>& names) {
  return [what, &names](std::string_view text) {
    const auto found = std::ranges::find(names, lower_case(trimmed(text)));
    if (found == names.end()) throw unknown_name(what, text, names);
    return static_cast<Enum>(found - names.begin());
  };
}

/// The keys that mean the same in every kind of table.
Flow read_common_keys(const Entry& table) {
  Flow flow;
  read_key(table, "name", flow.name, parse_name);
  read_key(table, "count", flow.count, in(Unit::count));
  read_key(table, "duration", flow.duration, in(Unit::time));
  read_key(table, "warmup", flow.warmup, in(Unit::count));
  read_key(table, "start", flow.start, in(Unit::time));
  read_key(table, "events", flow.events, parse_switch);
  read_key(table, "mtu", flow.mtu, in(Unit::size));
  read_key(table, "inline", flow.inline_size, in(Unit::size));
  read_key(table, "qp_timeout", flow.qp_timeout, in(Unit::count));
  for (const LoadKey& each : load_keys()) {
    read_key(table, each.key, flow.shape, [&](const std::string& text) {
      each.apply(flow.shape, text);
      return flow.shape;
    });
  }
  flow.table = flow.name;
  return flow;
}

void read_op(const Entry& table, Flow& flow) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all = verb_names();
    all.emplace_back("rpc");
    return all;
  }();
  std::size_t op = 0;
  read_key(table, "op", op, one_of<std::size_t>("operation", names));
  if (op < verb_names().size()) {
    flow.verb = static_cast<Verb>(op);
    return;
  }
  flow.verb = Verb::send;
  RpcReply& reply = flow.rpc.emplace();
  read_key(table, "response_size", reply.size, in(Unit::size));
  read_key(table, "service_time", reply.service_time, in(Unit::time));
}

}  // namespace

const std::vector<std::string>& keys_of(const std::string& kind) {
  static const std::map<std::string, std::vector<std::string>> keys{
      {"flow",
       with_load_keys(
           {"name",     "src",    "dst",    "op",         "transport",     "size",        "count",
            "duration", "warmup", "start",  "rate",       "load",          "qps",         "depth",
            "events",   "mtu",    "inline", "qp_timeout", "response_size", "service_time"},
           false)},
      {"trace", with_load_keys({"name", "file", "format", "transport", "warmup", "qps", "depth",
                                "events", "mtu", "inline", "qp_timeout"},
                               true)},
      {"collective",
       {"name",     "op",         "ranks",     "size",        "algorithm", "reduce_rate",
        "count",    "duration",   "warmup",    "start",       "events",    "mtu",
        "inline",   "qp_timeout", "page_size", "retry_count", "rnr_retry", "min_rnr_timer",
        "priority", "tclass",     "weight",    "rate_limit"}}};
  return keys.at(kind);
}

Flow read_flow(const Entry& table, const Locate& locate) {
  Flow flow = read_common_keys(table);
  if (table.key == "flow") {
    table.at("op");
    read_op(table, flow);
  }
  if (const Entry* size = table.find("size")) flow.sizes = read_sizes(*size, locate);
  read_key(table, "transport", flow.transport, parse_transport);
  read_key(table, "rate", flow.rate,
           [&flow](const std::string& text) { return parse_rate(text, flow); });
  flow.qps = std::max<std::uint64_t>(flow.shape.threads, 1);
  read_key(table, "qps", flow.qps, in(Unit::count));
  read_key(table, "depth", flow.depth, in(Unit::count));
  return flow;
}

Collective read_collective(const Entry& table) {
  Collective collective{read_common_keys(table)};
  table.at("op");
  table.at("size");
  read_key(table, "op", collective.op,
           one_of<Collective::Op>("collective", Collective::op_names()));
  read_key(table, "algorithm", collective.algorithm,
           one_of<Collective::Algorithm>("algorithm", Collective::algorithm_names()));
  read_key(table, "size", collective.size, in(Unit::size));
  read_key(table, "reduce_rate", collective.reduce_rate, in(Unit::bit_rate));
  return collective;
}

std::pair<std::string_view, std::string_view> split_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {text, text};
  return {text.substr(0, dots), text.substr(dots + 2)};
}

Verb parse_verb(std::string_view text) { return one_of<Verb>("operation", verb_names())(text); }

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
