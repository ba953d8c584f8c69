#include "sim/study/load_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::sim {
namespace {

LoadKey quantity_key(const char* key, std::uint64_t LoadShape::* field, Unit unit, const char* help,
                     bool fits_a_trace = true) {
  const char* of_measure = unit == Unit::size ? "SIZE" : "TIME";
  return {
      key,
      unit == Unit::count ? "N" : of_measure,
      help,
      [=](LoadShape& shape, const std::string& text) { shape.*field = parse_quantity(text, unit); },
      [=](const LoadShape& shape) { return format_quantity(shape.*field, unit); },
      fits_a_trace};
}

void set_access(LoadShape& shape, const std::string& text) {
  const auto found = std::ranges::find(access_names(), lower_case(trimmed(text)));
  if (found == access_names().end()) throw unknown_name("access", text, access_names());
  shape.access = static_cast<Access>(found - access_names().begin());
}

void set_rate_limit(LoadShape& shape, const std::string& text) {
  const std::string rate(trimmed(text));
  const bool is_bare = rate.find_first_not_of("0123456789.") == std::string::npos;
  shape.rate_limit = parse_quantity(is_bare ? rate + "Gbps" : rate, Unit::bit_rate);
}

}  // namespace

const std::vector<LoadKey>& load_keys() {
  static const std::vector<LoadKey> keys{
      quantity_key("threads", &LoadShape::threads, Unit::count,
                   "Posting cores, which share the QPs out", false),
      quantity_key("window", &LoadShape::window, Unit::count,
                   "Most requests in flight for each thread", false),
      {"access", "sequential|uniform|zipf", "How a request chooses its QP and its place",
       set_access,
       [](const LoadShape& shape) {
         return access_names()[static_cast<std::size_t>(shape.access)];
       },
       false},
      {"zipf_exponent", "X", "Of Zipf access (default 0.99)",
       [](LoadShape& shape, const std::string& text) {
         shape.zipf_exponent = parse_fraction(text);
       },
       [](const LoadShape& shape) { return fmt::to_string(shape.zipf_exponent); }, false},
      quantity_key("working_set", &LoadShape::working_set, Unit::size,
                   "Bytes that requests spread over, at both ends"),
      quantity_key("page_size", &LoadShape::page_size, Unit::size, "4KiB, 2MiB or 1GiB"),
      quantity_key("host_cost", &LoadShape::host_cost, Unit::time,
                   "CPU time of the program's own for each request"),
      quantity_key("retry_count", &LoadShape::retry_count, Unit::count,
                   "Retries after a timeout or a sequence NAK, 0 to 7"),
      quantity_key("rnr_retry", &LoadShape::rnr_retry, Unit::count,
                   "Retries after an RNR NAK; 7 is without end"),
      quantity_key("min_rnr_timer", &LoadShape::min_rnr_timer, Unit::count,
                   "The wait that an RNR NAK asks for, coded 0 to 31"),
      quantity_key("priority", &LoadShape::priority, Unit::count, "0 to 7, the higher first"),
      quantity_key("tclass", &LoadShape::tclass, Unit::count,
                   "The IP traffic class, whose highest three bits are the priority"),
      quantity_key("weight", &LoadShape::weight, Unit::count,
                   "Each QP's share of its port within its priority, 1 to 255"),
      {"rate_limit", "RATE", "The pace of each QP on the wire; a bare number is Gb/s",
       set_rate_limit,
       [](const LoadShape& shape) { return format_quantity(shape.rate_limit, Unit::bit_rate); }}};
  return keys;
}

}  // namespace pvrdma::sim
