#include "sim/study/flow_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "model/core/quantity.h"
#include "sim/fabric/topology.h"
#include "sim/study/line_reader.h"
#include "sim/workload/channel.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLargestFlow = std::uint64_t{1} << 40;

class FlowFile {
 public:
  FlowFile(const std::string& path, std::uint32_t nodes, const Topology* topology) : lines_(path) {
    for (std::uint32_t node = 0; node < nodes; ++node)
      numbers_.push_back(topology != nullptr ? topology->nodes[node].number : node);
  }

  std::optional<Transfer> next() {
    if (count_ && read_ == *count_) return std::nullopt;
    std::vector<std::string> words;
    while (words.empty()) {
      const std::optional<std::string> line = lines_.next();
      if (!line) {
        throw lines_.error(
            count_ ? fmt::format("the file ends after {} of the {} flows that it counts", read_,
                                 *count_)
                   : "the file ends before the count of flows");
      }
      words = fields_of(*line);
    }
    try {
      if (count_) return parse_flow(words);
      if (words.size() != 1) throw InputError("expected the count of flows alone");
      count_ = number(words[0], "the count of flows", 1, kMaxRequests);
    } catch (const InputError& error) {
      throw lines_.error(error.what());
    }
    return next();
  }

 private:
  static std::uint64_t number(const std::string& text, const char* what, std::uint64_t least,
                              std::uint64_t most) {
    const std::uint64_t value = parse_quantity(text, Unit::count);
    check_range(what, value, least, most);
    return value;
  }

  std::uint32_t node(const std::string& text) const {
    const std::uint64_t wanted = parse_quantity(text, Unit::count);
    const auto found = std::ranges::lower_bound(numbers_, wanted);
    if (found == numbers_.end() || *found != wanted)
      throw InputError(fmt::format("{} is not one of the {} hosts", text, numbers_.size()));
    return static_cast<std::uint32_t>(found - numbers_.begin());
  }

  Transfer parse_flow(const std::vector<std::string>& words) {
    // ConWeave's files have no port.
    if (read_++ == 0 && words.size() == 5) fields_ = 5;
    if (words.size() != fields_) {
      throw InputError(fmt::format("expected SRC DST PRIORITY {}BYTES START, and found {} fields",
                                   fields_ == 6 ? "DPORT " : "", words.size()));
    }
    const Time at = parse_quantity(words.back() + "s", Unit::time);
    if (at < last_) throw InputError("it starts before the flow above it");
    last_ = at;
    first_ = std::min(first_, at);
    if (at - first_ > kMaxDuration) throw InputError("it starts over a day after the first flow");
    return {at - first_, node(words[0]), node(words[1]), number(words[2], "the priority", 0, 7),
            number(words[fields_ - 2], "the size", 0, kLargestFlow)};
  }

  LineReader lines_;
  std::vector<std::uint64_t> numbers_;  ///< By node, rising.
  std::optional<std::uint64_t> count_;
  std::uint64_t read_ = 0;
  std::size_t fields_ = 6;
  Time first_ = kNever;
  Time last_ = 0;
};

}  // namespace

Traffic::Reader open_flow_file(const std::string& path, std::uint32_t nodes,
                               const Topology* topology, std::optional<std::uint64_t> priority) {
  return [file = std::make_shared<FlowFile>(path, nodes, topology), priority] {
    std::optional<Transfer> transfer = file->next();
    if (transfer && priority) transfer->priority = *priority;
    return transfer;
  };
}

}  // namespace pvrdma::sim
