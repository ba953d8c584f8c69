#include "rtl/design/ports.h"

#include <fmt/format.h>

#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "model/core/input_error.h"

namespace pvrdma::cosim {
namespace {

std::set<std::string> required_ports() {
  std::set<std::string> ports{"clk_i", "rst_ni", "now_i", "moderation_count_i",
                              "moderation_cycles_i"};
  const auto stream = [&ports](const char* name, char direction, std::vector<const char*> fields) {
    fields.push_back("valid");
    for (const char* field : fields) ports.insert(fmt::format("{}_{}_{}", name, field, direction));
    ports.insert(fmt::format("{}_ready_{}", name, direction == 'i' ? 'o' : 'i'));
  };
  stream("uar", 'i', {"page", "word", "data"});
  stream("setup", 'i', {"kind", "handle", "present", "page", "size_log2", "no_index"});
  stream("completion", 'i', {"cq", "tag", "solicited"});
  stream("reply", 'i', {"cq", "token", "consumer"});
  stream("work", 'o', {"kind", "handle"});
  stream("reject", 'o', {"page", "word", "data", "reason"});
  stream("cqe", 'o', {"cq", "tag", "dropped", "slot", "phase"});
  stream("index", 'o', {"cq", "producer"});
  stream("read", 'o', {"cq", "token"});
  stream("notify", 'o', {"cq"});
  stream("fault", 'o', {"cq", "kind"});
  stream("done", 'o', {});
  return ports;
}

}  // namespace

void check_ports(std::string_view header) {
  std::set<std::string> missing = required_ports();
  std::set<std::string> undriven;
  std::istringstream lines{std::string(header)};
  // A port is a line such as "VL_IN8(&clk_i,0,0);".
  for (std::string line; lines >> line;) {
    const bool input = line.starts_with("VL_IN");
    if (!input && !line.starts_with("VL_OUT")) continue;
    const std::size_t start = line.find('&') + 1;
    const std::string port = line.substr(start, line.find_first_of(",)") - start);
    if (missing.erase(port) == 0 && input) undriven.insert(port);
  }
  if (!missing.empty()) {
    throw InputError(fmt::format("pvrdma_slice lacks the ports {}", fmt::join(missing, ", ")));
  }
  if (!undriven.empty()) {
    throw InputError(
        fmt::format("nothing would drive the inputs {} of pvrdma_slice; tie them off in a wrapper",
                    fmt::join(undriven, ", ")));
  }
}

}  // namespace pvrdma::cosim
