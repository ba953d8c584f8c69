#include "model/slice/streams.h"

#include <fmt/core.h>

#include <algorithm>

namespace pvrdma {
namespace {

struct StreamNames {
  std::string_view stream;
  std::array<std::string_view, std::tuple_size_v<Beat::Fields>> fields;
};

constexpr std::array<StreamNames, kStreams> kStreamNames{{
    {"uar", {"page", "word", "data"}},
    {"setup", {"kind", "handle", "present", "page", "size_log2", "no_index"}},
    {"completion", {"cq", "tag", "solicited"}},
    {"reply", {"cq", "token", "consumer"}},
    {"work", {"kind", "handle"}},
    {"reject", {"page", "word", "data", "reason"}},
    {"cqe", {"cq", "tag", "dropped", "slot", "phase"}},
    {"index", {"cq", "producer"}},
    {"read", {"cq", "token"}},
    {"notify", {"cq"}},
    {"fault", {"cq", "kind"}},
    {"done", {}},
}};

}  // namespace

std::string_view name_of(Stream stream) { return kStreamNames[index_of(stream)].stream; }

std::span<const std::string_view> fields_of(Stream stream) {
  const auto& names = kStreamNames[index_of(stream)].fields;
  return {names.begin(), std::ranges::find(names, std::string_view())};
}

std::string to_string(const Beat& beat) {
  const auto names = fields_of(beat.stream);
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += ' ';
    text += names[i] == "data" ? fmt::format("data={:#010x}", beat.fields[i])
                               : fmt::format("{}={}", names[i], beat.fields[i]);
  }
  return "{" + text + "}";
}

}  // namespace pvrdma
