#include "sim/calibrate/perftest_banner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/abi/work.h"
#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::sim {
namespace {

/// A longer name comes before one that it ends with.
constexpr std::array kSettingNames{"device",    "number of qps",   "connection type",
                                   "tx depth",  "rx depth",        "recv post list",
                                   "post list", "cq moderation",   "mtu",
                                   "link type", "max inline data", "outstand reads"};
constexpr std::array kVerbs{"write", "read", "send", "atomic"};

}  // namespace

std::vector<std::string> words_of(std::string_view text) {
  constexpr std::string_view kSeparators = "_\"`*|>\\,{}";
  std::vector<std::string> words(1);
  for (const char letter : lower_case(text)) {
    const auto code = static_cast<unsigned char>(letter);
    // Past ASCII there are only the no-break spaces that a browser's copy leaves.
    if (code > ' ' && code < 0x7f && letter != ':' &&
        kSeparators.find(letter) == std::string_view::npos) {
      words.back() += letter;
      continue;
    }
    if (!words.back().empty()) words.emplace_back();
    if (letter == ':') words.insert(words.end() - 1, ":");
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::optional<Banner> Banner::from_title(std::string_view line) {
  Banner banner;
  banner.title_ = words_of(line);
  const std::vector<std::string>& words = banner.title_;
  if (words.size() < 3 || words.back() != "test") return std::nullopt;
  const std::string& kind = words[words.size() - 2];
  const auto has = [&banner](const char* verb) { return banner.title_has(verb); };
  if ((kind != "bw" && kind != "latency") || std::ranges::none_of(kVerbs, has)) return std::nullopt;
  return banner;
}

bool Banner::read(std::string_view line) {
  const std::vector<std::string> words = words_of(line);
  read_address(words);
  std::string before;
  for (std::size_t at = 0; at + 1 < words.size(); before += " " + words[at++]) {
    if (before.ends_with(" test with") && words[at].starts_with("events")) settings_["events"];
    if (words[at] != ":") continue;
    const auto* name = std::ranges::find_if(kSettingNames, [&before](const char* candidate) {
      return before.ends_with(std::string(" ") + candidate);
    });
    if (name == kSettingNames.end()) continue;
    if (!settings_.emplace(*name, words[at + 1]).second && *name != std::string_view("device")) {
      return false;
    }
  }
  return true;
}

void Banner::read_address(const std::vector<std::string>& words) {
  const auto lid = std::ranges::find(words, "lid");
  if (words.end() - lid > 1 && std::ranges::count(words, "address") != 0) {
    ports_.push_back(lid[1] + " ");
  }
  const auto gid = std::ranges::find(words, "gid");
  if (words.end() - gid > 1 && gid[1] == ":" && !ports_.empty()) {
    ports_.back() += fmt::format("{}", fmt::join(gid + 1, words.end(), ""));
  }
}

std::string Banner::obstacle() const {
  const std::string transport = setting("connection type");
  if (!transport.empty() && transport != "rc" && transport != "ud") {
    return fmt::format("its connection type is '{}', and PVRDMA has only RC and UD", transport);
  }
  if (title_has("multicast")) return "PVRDMA has no multicast";
  if (title_has("imm")) return "no test of the model writes with immediate data";
  return "";
}

Curve Banner::curve() const {
  Curve curve{.device = setting("device")};
  TestSpec& test = curve.test;
  const std::string verb = *std::ranges::find_first_of(title_, kVerbs);
  test.name = verb + (title_[title_.size() - 2] == "bw" ? "_bw" : "_lat");
  if (setting("connection type") == "ud") test.transport = Transport::ud;
  if (title_has("swap")) test.atomic = AtomicKind::compare_swap;
  test.bidirectional = title_has("bidirectional");
  test.events = settings_.contains("events");
  // An address that is all zeros, or that somebody has blanked out, says nothing.
  test.loopback = ports_.size() > 1 && ports_.front() == ports_.back() &&
                  ports_.front().find_first_of("123456789") != std::string::npos &&
                  ports_.front().find('x', 2) == std::string::npos;
  test.mtu = count("mtu");
  if (!curve.can_inline()) {
    test.outstanding = count("outstand reads");
  } else if (const std::optional<std::uint64_t> bytes = count("max inline data")) {
    test.inline_size = std::min<std::uint64_t>(*bytes, abi::kMaxInlineData);
  }
  if (verb == "send") test.rx_depth = count("rx depth");
  if (!curve.is_latency()) {
    test.qps = count("number of qps");
    test.tx_depth = count("tx depth");
    test.cq_mod = count("cq moderation");
    test.post_list = count("post list");
    // Only a sender prints its depth, and with it a post list that is longer than one.
    if (test.tx_depth) test.post_list = test.post_list.value_or(1);
  }
  if (setting("link type") == "ib") curve.framing = Framing::infiniband;
  if (setting("link type") == "ethernet") curve.framing = Framing::roce;
  return curve;
}

std::string Banner::setting(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second;
}

std::optional<std::uint64_t> Banner::count(const std::string& name) const {
  const std::string text = setting(name);
  if (text.empty()) return std::nullopt;
  try {
    return parse_quantity(text.substr(0, text.find_first_of("[b")), Unit::count);
  } catch (const InputError&) {
    throw InputError(fmt::format("the banner's {} is '{}', not a whole number", name, text));
  }
}

bool Banner::title_has(std::string_view word) const {
  return std::ranges::count(title_, word) != 0;
}

}  // namespace pvrdma::sim
