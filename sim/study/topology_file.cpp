#include "sim/study/topology_file.h"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "model/core/quantity.h"
#include "sim/study/line_reader.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {
namespace {

constexpr std::array kLinkKeys{"link.rate", "link.delay", "link.loss"};

class TopologyReader {
 public:
  explicit TopologyReader(const std::string& path) : lines_(path) {}

  TopologyFile read() {
    const std::vector<std::string> counts = fields(3, "the counts NODES SWITCHES LINKS");
    counts_line_ = lines_.number();
    const std::uint64_t switches = number(counts[1], "the count of switches", 1, kMaxSwitches);
    vertices_.resize(
        number(counts[0], "the count of hosts and switches", switches + 1, switches + kMaxNodes));
    const std::uint64_t links = number(counts[2], "the count of links", 1, kMaxLinks);
    read_switches(switches);
    for (std::uint64_t link = 1; link <= links; ++link)
      read_link(fields(5, fmt::format("link {} of {}, as A B RATE DELAY LOSS", link, links)));
    check_paths();
    return {std::make_shared<const Topology>(std::move(topology_)), host_settings()};
  }

 private:
  struct Vertex {
    bool is_switch = false;
    std::uint32_t index = 0;  ///< Among the switches or the hosts.
    std::size_t line = 0;     ///< Of a host's link.
    LinkParams link;
  };

  std::vector<std::string> next_words(const std::string& wanted) {
    while (const std::optional<std::string> line = lines_.next()) {
      if (!trimmed(*line).empty()) return fields_of(*line);
    }
    throw lines_.error("the file ends before " + wanted);
  }

  std::vector<std::string> fields(std::size_t count, const std::string& wanted) {
    std::vector<std::string> words = next_words(wanted);
    if (words.size() == count) return words;
    throw lines_.error(fmt::format("expected {}, and found {} fields", wanted, words.size()));
  }

  std::uint64_t number(const std::string& text, const char* what, std::uint64_t least,
                       std::uint64_t most) const {
    try {
      const std::uint64_t value = parse_quantity(text, Unit::count);
      if (value >= least && value <= most) return value;
    } catch (const InputError& error) {
      throw lines_.error(fmt::format("{}: {}", what, error.what()));
    }
    throw lines_.error(fmt::format("{} must be {} to {}, not {}", what, least, most, text));
  }

  Vertex& vertex(const std::string& text) {
    return vertices_[number(text, "the number of a host or switch", 0, vertices_.size() - 1)];
  }

  void read_switches(std::uint64_t count) {
    for (std::uint64_t listed = 0; listed < count;) {
      const std::vector<std::string> words = next_words("the numbers of the switches");
      if (listed + words.size() > count) {
        throw lines_.error(fmt::format("line {} counts {} switches, but {} are listed by here",
                                       counts_line_, count, listed + words.size()));
      }
      for (const std::string& word : words) {
        if (std::exchange(vertex(word).is_switch, true))
          throw lines_.error(fmt::format("switch {} is listed twice", word));
      }
      listed += words.size();
    }
    for (std::size_t i = 0; i < vertices_.size(); ++i) {
      Vertex& each = vertices_[i];
      each.index = each.is_switch ? topology_.switches.size() : topology_.nodes.size();
      if (each.is_switch) {
        topology_.switches.push_back(fmt::format("s{}", i));
      } else {
        topology_.nodes.emplace_back();
      }
    }
  }

  LinkParams link_from(const std::vector<std::string>& words) const {
    LinkParams link;
    ParameterTable table;
    link.declare(table);
    try {
      for (std::size_t i = 0; i < kLinkKeys.size(); ++i) table.set(kLinkKeys[i], words[2 + i]);
    } catch (const InputError& error) {
      throw lines_.error(error.what());
    }
    return link;
  }

  void read_link(const std::vector<std::string>& words) {
    Vertex& a = vertex(words[0]);
    Vertex& b = vertex(words[1]);
    const LinkParams link = link_from(words);
    if (&a == &b) throw lines_.error(fmt::format("the link joins {} to itself", words[0]));
    if (a.is_switch && b.is_switch) {
      topology_.trunks.push_back({a.index, b.index, link.rate, link.delay, link.loss});
      return;
    }
    if (!a.is_switch && !b.is_switch) {
      throw lines_.error(
          fmt::format("hosts {} and {} can only be joined through a switch", words[0], words[1]));
    }
    Vertex& host = a.is_switch ? b : a;
    if (host.line != 0) {
      throw lines_.error(fmt::format("host {} has one port, and a link on line {} already",
                                     words[a.is_switch ? 1 : 0], host.line));
    }
    host.line = lines_.number();
    host.link = link;
    topology_.nodes[host.index] = {(a.is_switch ? a : b).index, link.loss,
                                   static_cast<std::uint32_t>(&host - vertices_.data())};
  }

  void check_paths() const {
    const ShortestPaths paths(topology_);
    std::optional<std::size_t> first;
    for (std::size_t i = 0; i < vertices_.size(); ++i) {
      const Vertex& host = vertices_[i];
      if (host.is_switch) continue;
      if (host.line == 0) {
        throw lines_.error_at(counts_line_,
                              fmt::format("host {} is on none of the links that are counted", i));
      }
      if (!first) first = i;
      const std::uint32_t at = topology_.nodes[host.index].at;
      if (at != topology_.nodes.front().at && paths.toward(0, at).empty())
        throw lines_.error_at(host.line, fmt::format("host {} has no path to host {}", i, *first));
    }
  }

  std::vector<Setting> host_settings() {
    std::vector<Setting> settings;
    for (Vertex& host : vertices_) {
      if (host.is_switch) continue;
      ParameterTable table;
      host.link.declare(table);
      for (std::size_t i = 0; i < kLinkKeys.size(); ++i) {
        const std::string value = table.at(kLinkKeys[i]).get();
        if (host.index == 0) {
          settings.push_back({kLinkKeys[i], value});
        } else if (value != settings[i].value) {
          settings.push_back({fmt::format("node.{}.{}", host.index, kLinkKeys[i]), value});
        }
      }
    }
    return settings;
  }

  LineReader lines_;
  std::size_t counts_line_ = 0;
  std::vector<Vertex> vertices_;
  Topology topology_;
};

}  // namespace

TopologyFile read_topology(const std::string& path) { return TopologyReader(path).read(); }

}  // namespace pvrdma::sim
