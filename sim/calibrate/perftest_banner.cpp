#include "sim/calibrate/perftest_banner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "model/abi/work.h"
#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::sim {
namespace {

struct BannerField {
  /// Runs that differ in a condition are not repeats, though the model has no use for it.
  enum Kind : std::uint8_t { word, count, condition };

  const char* name;
  Kind kind = word;
};

/// A longer name comes before one that it ends with.
constexpr auto kBannerFields = std::to_array<BannerField>({
    {"cuda device"},
    {"use rocm memory"},
    {"use cuda memory"},
    {"data encryption keys"},
    {"dual port"},
    {"number of qps", BannerField::count},
    {"connection type"},
    {"tx depth", BannerField::count},
    {"rx depth", BannerField::count},
    {"recv post list", BannerField::condition},
    {"post list", BannerField::count},
    {"cq moderation", BannerField::count},
    {"mtu", BannerField::count},
    {"link type"},
    {"max inline data", BannerField::count},
    {"outstand reads", BannerField::count},
    {"rdma cm qps"},
    {"device", BannerField::condition},
    {"transport type", BannerField::condition},
    {"using srq", BannerField::condition},
    {"pcie relax order", BannerField::condition},
    {"lock free", BannerField::condition},
    {"ibv wr api", BannerField::condition},
    {"using ddp", BannerField::condition},
    {"using enhanced reorder", BannerField::condition},
    {"cqe poll batch", BannerField::condition},
    {"gid index", BannerField::condition},
    {"tos", BannerField::condition},
});
constexpr std::array kVerbs{"write", "read", "send", "atomic"};

/// What is zero, or what somebody has blanked out, is no address.
bool is_real_lid(const std::string& lid) {
  return lid.starts_with("0x") &&
         lid.find_first_not_of("0123456789abcdef", 2) == std::string::npos &&
         lid.find_first_not_of('0', 2) != std::string::npos;
}

bool is_real_gid(const std::vector<std::string>& gid) {
  constexpr std::size_t kBytes = 16;
  const auto is_byte = [](const std::string& word) { return to_number(word).has_value(); };
  const auto names_a_port = [](const std::string& word) { return to_number(word) != 0; };
  return gid.size() == kBytes && std::ranges::all_of(gid, is_byte) &&
         std::ranges::any_of(std::span(gid).last(4), names_a_port);
}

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
  std::span<const std::string> words = banner.title_;
  if (words.size() < 3 || words.back() != "test") return std::nullopt;
  do {
    words = words.first(words.size() - 1);
  } while (words.size() > 1 && (words.back() == "multicast" || words.back() == "forwarding"));
  if (words.back() != "bw" && words.back() != "latency") return std::nullopt;
  // Only the title's own words count, and not a log's prefix such as "ib_send_bw.log:".
  const auto last =
      std::ranges::find_first_of(words.rbegin(), words.rend(), kVerbs.begin(), kVerbs.end());
  if (last == words.rend()) return std::nullopt;
  banner.title_.erase(banner.title_.begin(), banner.title_.begin() + (words.rend() - last - 1));
  return banner;
}

bool Banner::read(std::string_view line) {
  const std::vector<std::string> words = words_of(line);
  read_address(words);
  std::string before;
  for (std::size_t at = 0; at + 1 < words.size(); before += " " + words[at++]) {
    const std::string& value = words[at + 1];
    if (before.ends_with(" test with") && words[at].starts_with("events")) settings_["events"];
    if (before.ends_with(" inline data is used up") && to_number(value))
      settings_["max inline data"] = value;
    is_of_2010_ |= before.ends_with(" each qp will post") || before.ends_with(" number of qp's");
    if (words[at] != ":") continue;
    std::ranges::replace(before, '-', ' ');
    const auto* field = std::ranges::find_if(kBannerFields, [&before](const BannerField& one) {
      return before.ends_with(std::string(" ") + one.name);
    });
    if (field == kBannerFields.end()) {
      if (value == "on") unknown_switches_.emplace_back(trimmed(line));
      continue;
    }
    const std::string_view name = field->name;
    if (!settings_.emplace(name, value).second && name != "device") return false;
    if (field->kind == BannerField::count) count(field->name);  // Throws while the line is known.
    is_of_2010_ |= name == "mtu" && has_addresses();
  }
  return true;
}

void Banner::read_address(const std::vector<std::string>& words) {
  const auto after = [&words](const char* name) {
    const auto found = std::ranges::find(words, name);
    return words.end() - found > 1 ? found[1] : std::string();
  };
  if (!after("address").empty() && !after("lid").empty()) {
    remote_is_last_ = after("remote") == "address";
    Address& address = remote_is_last_ ? remote_ : local_;
    if (address.lid.empty()) address = {after("lid"), after("qpn") + " " + after("psn")};
  }
  Address& address = remote_is_last_ ? remote_ : local_;
  if (after("gid") == ":" && address.gid.empty()) {
    std::remove_copy(std::ranges::find(words, "gid") + 1, words.end(),
                     std::back_inserter(address.gid), ":");
  }
}

bool Banner::is_loopback() const {
  return local_.lid == remote_.lid && local_.gid == remote_.gid &&
         (is_real_lid(local_.lid) || is_real_gid(local_.gid));
}

std::optional<Framing> Banner::framing() const {
  const std::string link = setting("link type");
  if (link == "ethernet") return Framing::roce;
  // Only InfiniBand gives its ports LIDs.
  if (link == "ib" || link == "infiniband" || is_real_lid(local_.lid)) return Framing::infiniband;
  return std::nullopt;
}

std::string Banner::obstacle() const {
  if (is_of_2010_) {
    return "its banner has the layout of 2010, which is not read; measure with a newer perftest, "
           "or put the figures in a CSV file";
  }
  const std::string transport = setting("connection type");
  if (!transport.empty() && transport != "rc" && transport != "ud") {
    return fmt::format("its connection type is '{}', and PVRDMA has only RC and UD", transport);
  }
  if (title_has("multicast")) return "PVRDMA has no multicast";
  if (title_has("imm")) return "no test of the model sends immediate data";
  if (setting("dual port") == "on") return "it is dual-port, and the model has one port, not two";
  if (settings_.contains("cuda device") || setting("use cuda memory") == "on" ||
      setting("use rocm memory") == "on") {
    return "its buffer is in a GPU, and the model has only host memory";
  }
  if (settings_.contains("data encryption keys")) return "encryption is not modelled";
  return "";
}

std::vector<std::string> Banner::caveats() const {
  std::vector<std::string> all;
  const auto add = [&all](bool applies, std::string text) {
    if (applies) all.push_back(std::move(text));
  };
  add(setting("using srq") == "on", "it uses an SRQ, and is compared with a test that does not");
  add(settings_.contains("recv post list"),
      "it has a Recv Post List, and is compared with a test that posts each receive alone");
  add(setting("transport type") == "iw", "it ran over iWARP, and is compared with RoCE's framing");
  add(count("max inline data") > abi::kMaxInlineData,
      fmt::format("it inlines more than the model's limit of {} bytes", abi::kMaxInlineData));
  add(!framing(), "its banner does not say whether the link is Ethernet or InfiniBand");
  add(!is_latency() && !count("number of qps"), "its banner has no 'Number of qps', so 1 is taken");
  for (const std::string& line : unknown_switches_) {
    all.push_back(fmt::format("a setting in '{}' is not understood", line));
  }
  return all;
}

TestSpec Banner::test() const {
  const std::string& verb = title_.front();
  TestSpec test{.name = verb + (is_latency() ? "_lat" : "_bw")};
  if (setting("connection type") == "ud") test.transport = Transport::ud;
  if (title_has("swap")) test.atomic = AtomicKind::compare_swap;
  test.bidirectional = title_has("bidirectional");
  test.events = settings_.contains("events");
  test.loopback = is_loopback();
  test.mtu = count("mtu");
  if (verb == "read" || verb == "atomic") {
    test.outstanding = count("outstand reads");
  } else if (const std::optional<std::uint64_t> bytes = count("max inline data")) {
    test.inline_size = std::min<std::uint64_t>(*bytes, abi::kMaxInlineData);
  }
  if (verb == "send") test.rx_depth = count("rx depth");
  if (is_latency()) return test;
  test.qps = count("number of qps");
  test.tx_depth = count("tx depth");
  test.cq_mod = count("cq moderation");
  test.post_list = count("post list");
  // Only a sender prints its depth, and with it a post list that is longer than one.
  if (test.tx_depth) test.post_list = test.post_list.value_or(1);
  return test;
}

MeasuredRun Banner::run() const {
  MeasuredRun run{.curve = {.test = test(), .framing = framing(), .device = setting("device")},
                  // Where there is a line for the ports, there is one for a sender's depth.
                  .from_server = settings_.contains("dual port") && !settings_.contains("tx depth"),
                  .obstacle = obstacle(),
                  .local_qp = local_.qp,
                  .remote_qp = remote_.qp};
  for (const BannerField& field : kBannerFields) {
    if (field.kind != BannerField::condition || !settings_.contains(field.name)) continue;
    run.curve.conditions[field.name] = setting(field.name);
  }
  // These are printed only when they are asked for; the others, only by some versions.
  for (const char* name : {"recv post list", "tos"}) run.curve.conditions.emplace(name, "");
  return run;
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
