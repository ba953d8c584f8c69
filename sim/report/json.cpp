#include "sim/report/json.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <variant>

namespace pvrdma::sim {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kJsonSchema = 1;

/// A member that older results of this schema lack.
template <typename T>
struct Added {
  T* member;
};
template <typename T>
Added(T*) -> Added<T>;

// Each struct lists its members once, for a `field` that either writes or reads them.

void fields(Latency& latency, auto&& field) {
  field("min", latency.min);
  field("p50", latency.p50);
  field("mean", latency.mean);
  field("p99", latency.p99);
  field("p999", latency.p999);
  field("max", latency.max);
}

void fields(Quantile& quantile, auto&& field) {
  field("fraction", quantile.fraction);
  field("ns", quantile.ns);
}

void fields(NodeTime& part, auto&& field) {
  field("node", part.node);
  field("mean_ns", part.mean_ns);
  field("wait_ns", part.wait_ns);
}

void fields(StageTime& stage, auto&& field) {
  field("name", stage.name);
  field("mean_ns", stage.mean_ns);
  field("wait_ns", stage.wait_ns);
  field("node", Added{&stage.node});
  field("by_node", Added{&stage.by_node});
}

void fields(Step& step, auto&& field) {
  field("stage", step.stage);
  field("node", step.node);
  field("start_ns", step.start_ns);
  field("end_ns", step.end_ns);
  field("wait_ns", step.wait_ns);
}

void fields(ResourceUse& resource, auto&& field) {
  field("component", resource.component);
  field("name", resource.name);
  field("utilisation", resource.utilisation);
  field("mean_wait_ns", resource.mean_wait_ns);
  field("requests", resource.requests);
}

void fields(PcieUse& use, auto&& field) {
  field("name", use.name);
  field("transactions", use.transactions);
  field("bytes", use.bytes);
  field("tlps", Added{&use.tlps});
}

void fields(CacheUse& cache, auto&& field) {
  field("component", cache.component);
  field("name", cache.name);
  field("lookups", cache.lookups);
  field("miss_ratio", cache.miss_ratio);
}

void fields(Limit& limit, auto&& field) {
  field("resource", limit.resource);
  field("at", limit.at);
  field("try", limit.remedy);
  field("ties", limit.ties);
}

void fields(Total& total, auto&& field) {
  field("bandwidth_gbps", total.bandwidth_gbps);
  field("rate_mpps", total.rate_mpps);
  field("duration_ns", total.duration_ns);
}

void fields(Load& load, auto&& field) {
  field("offered_mpps", load.offered_mpps);
  field("achieved_mpps", load.achieved_mpps);
  field("offered_gbps", load.offered_gbps);
  field("achieved_gbps", load.achieved_gbps);
  field("saturated", load.saturated);
}

void fields(SizeGroup& group, auto&& field) {
  field("from_bytes", group.from_bytes);
  field("to_bytes", group.to_bytes);
  field("count", group.count);
  field("mean", group.mean);
  field("p50", group.p50);
  field("p95", group.p95);
  field("p99", group.p99);
  field("p50_ns", group.p50_ns);
  field("p99_ns", group.p99_ns);
}

void fields(TimeSeries::Line& line, auto&& field) {
  field("kind", line.kind);
  field("name", line.name);
  field("values", line.values);
}

void fields(TimeSeries& series, auto&& field) {
  field("start_ns", series.start_ns);
  field("step_ns", series.step_ns);
  field("lines", series.lines);
}

void fields(LinkUse& link, auto&& field) {
  field("from", link.from);
  field("to", link.to);
  field("utilisation", link.utilisation);
  field("mean_queue_bytes", link.mean_queue_bytes);
  field("peak_queue_bytes", link.peak_queue_bytes);
  field("pauses", link.pauses);
}

void fields(Result& result, auto&& field) {
  field("test", result.test);
  field("flow", result.flow);
  field("src", result.src);
  field("dst", result.dst);
  field("workload", result.workload);
  field("bytes", result.bytes);
  field("iterations", result.iterations);
  field("completed", result.completed);
  field("failed", result.failed);
  field("lost", result.lost);
  field("unfinished", result.unfinished);
  field("verified_bytes", result.verified_bytes);
  field("start_ns", result.start_ns);
  field("duration_ns", result.duration_ns);
  field("latency_ns", result.latency_ns);
  field("bandwidth_gbps", result.bandwidth_gbps);
  field("rate_mpps", result.rate_mpps);
  field("load", result.load);
  field("algbw_gbps", Added{&result.algbw_gbps});
  field("busbw_gbps", Added{&result.busbw_gbps});
  field("slowdown", Added{&result.slowdown});
  field("limit", Added{&result.limit});
  field("stages", result.stages);
  field("tail_stages", result.tail_stages);
  field("errors", result.errors);
  field("counters", result.counters);
  field("resources", result.resources);
  field("pcie", result.pcie);
  field("caches", Added{&result.caches});
  field("distribution", result.distribution);
  field("waterfall", result.waterfall);
}

/// A time that is stored in nanoseconds.
struct InNanoseconds {
  Time* time;
};

void fields(Failure& failure, auto&& field) {
  field("kind", failure.kind);
  field("time_ns", InNanoseconds{&failure.at});
  field("message", failure.message);
}

void fields(Diagnostic& diagnostic, auto&& field) {
  field("component", diagnostic.component);
  field("name", diagnostic.name);
  field("time_ns", InNanoseconds{&diagnostic.at});
  field("message", diagnostic.message);
}

void fields(ProgramEnd& program, auto&& field) {
  field("exit_code", program.exit_code);
  field("output", program.output);
}

void fields(Report& report, auto&& field) {
  Outcome& outcome = report.outcome;
  field("command", report.command);
  field("preset", report.preset);
  field("prediction", report.prediction);
  field("seed", report.seed);
  field("slice", report.slice);
  field("rtl", Added{&report.rtl});
  field("computing", Added{&report.computing});
  field("params", outcome.params);
  field("status", std::string(outcome.failure ? "failed" : "ok"));
  field("failure", outcome.failure);
  field("warnings", outcome.warnings);
  field("diagnostics", outcome.diagnostics);
  field("simulated_ns", InNanoseconds{&outcome.simulated});
  field("program", Added{&outcome.program});
  field("total", Added{&outcome.total});
  field("results", outcome.results);
  field("series", Added{&outcome.series});
  field("links", Added{&outcome.links});
  field("components", outcome.components);
  field("dump", outcome.dump);
}

void fields(Explanation::Change& change, auto&& field) {
  field("value", change.value);
  field("figure", change.figure);
}

void fields(Explanation::Effect& effect, auto&& field) {
  field("key", effect.key);
  field("value", effect.value);
  field("changes", effect.changes);
  field("within_spread", effect.within_spread);
}

void fields(Explanation& explanation, auto&& field) {
  field("command", explanation.command);
  field("flow", explanation.of_total
                    ? "total"
                    : explanation.baseline.outcome.results.at(explanation.result).flow);
  field("metric", explanation.metric);
  field("unit", explanation.unit);
  field("figure", explanation.figure);
  field("seeds", explanation.seeds);
  field("spread", explanation.spread);
  field("effects", explanation.effects);
  field("baseline", explanation.baseline);
}

using FlagValue = decltype(Result::workload)::value_type::second_type;
template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Named = requires(T values) { values.begin()->second; };
template <typename T>
concept WasAdded = std::is_same_v<T, Added<std::remove_pointer_t<decltype(T::member)>>>;
template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

/// An ordered object copies its members, with all that they hold, each time it grows.
Json object_with_room(std::size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

template <typename T>
Json encode(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, InNanoseconds>) {
    return to_ns(*value.time);
  } else if constexpr (WasAdded<T>) {
    return encode(*value.member);
  } else if constexpr (std::is_same_v<T, FlagValue>) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (Named<T>) {
    Json object = object_with_room(value.size());
    for (const auto& [name, item] : value) {
      object.get_ref<Json::object_t&>().emplace_back(name, encode(item));
    }
    return object;
  } else if constexpr (std::ranges::range<T>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(encode(item));
    return array;
  } else {
    // The list of members serves reading too, so it is not const; these visitors change nothing.
    std::size_t members = 0;
    fields(const_cast<T&>(value), [&members](const char*, const auto&) { ++members; });
    Json object = object_with_room(members);
    fields(const_cast<T&>(value),
           [&object](const char* name, const auto& member) { object[name] = encode(member); });
    return object;
  }
}

template <typename T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, double>) {
    value = json.is_null() ? NAN : json.get<double>();
  } else if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, InNanoseconds>) {
    *value.time = std::llround(json.get<double>() * kNanosecond);
  } else if constexpr (std::is_same_v<T, FlagValue>) {
    value = json.is_boolean()  ? FlagValue(json.get<bool>())
            : json.is_string() ? FlagValue(json.get<std::string>())
                               : FlagValue(json.get<std::uint64_t>());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (Named<T>) {
    for (const auto& item : json.items()) {
      decode(item.value(), value.insert(value.end(), {item.key(), {}})->second);
    }
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : json) decode(item, value.emplace_back());
  } else {
    fields(value, [&json]<typename Member>(const char* name, Member&& member) {
      if constexpr (!WasAdded<std::remove_cvref_t<Member>>) {
        decode(json.at(name), member);
      } else if (json.contains(name)) {
        decode(json[name], *member.member);
      }
    });
  }
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string document(Json body) {
  Json json = object_with_room(2 + body.size());
  json["schema"] = kJsonSchema;
  json["version"] = PVRDMA_VERSION;
  for (const auto& item : body.items()) json[item.key()] = std::move(item.value());
  return dump(json, 1) + "\n";
}

}  // namespace

std::string to_json(const Report& report) { return document(encode(report)); }

std::string to_json(const Explanation& explanation) { return document(encode(explanation)); }

void write_json(const SweepReport& sweep, std::size_t index, const SweepReport::Point& point,
                const TextSink& sink) {
  if (index == 0) {
    const std::string start =
        document({{"command", sweep.command}, {"keys", sweep.keys}, {"warnings", sweep.warnings}});
    sink(start.substr(0, start.rfind("\n}")) + ",\n \"points\": [");
  }
  Json body = encode(point.report);
  Json entry = object_with_room(1 + body.size());
  for (std::size_t i = 0; i < sweep.keys.size(); ++i)
    entry["vary"][sweep.keys[i]] = point.values[i];
  for (const auto& item : body.items()) entry[item.key()] = std::move(item.value());
  sink(index == 0 ? "\n  " : ",\n  ");
  sink(dump(entry, -1));
  if (index + 1 == sweep.points.size()) sink("\n ]\n}\n");
}

std::string to_json(const Table& table, const std::string& name) {
  Json rows = Json::array();
  for (const Table::Row& row : table.rows) {
    Json& object = rows.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) object[table.header[i]] = row[i];
  }
  return document({{name, std::move(rows)}});
}

Report report_from_json(std::string_view text) {
  const Json json = Json::parse(text);
  if (json.at("schema") != kJsonSchema) throw std::runtime_error("the result has another schema");
  Report report;
  decode(json, report);
  return report;
}

std::string json_string(std::string_view text) {
  std::string quoted;
  for (const char letter : dump(Json(text), -1)) {
    quoted += letter == '<' ? "\\u003c" : std::string(1, letter);
  }
  return quoted;
}

}  // namespace pvrdma::sim
