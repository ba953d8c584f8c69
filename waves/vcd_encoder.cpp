#include "waves/vcd_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/core/quantity.h"

namespace pvrdma::waves {
namespace {

/// Room for the time that closes the file.
constexpr std::uint64_t kTrailerSize = 32;

std::vector<std::string> split_at_dots(const std::string& name) {
  std::vector<std::string> parts(1);
  for (const char letter : name) {
    if (letter == '.') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

/// Letters only, so that no code can be taken for a keyword or a time.
std::string code_of(std::uint32_t signal) {
  std::string code;
  for (++signal; signal > 0; signal /= 52) {
    const std::uint32_t digit = --signal % 52;
    code += static_cast<char>(digit < 26 ? 'A' + digit : 'a' + digit - 26);
  }
  return code;
}

/// No less than the text of an instant takes.
std::uint64_t size_bound(const std::vector<VcdEncoder::Change>& changes) {
  std::uint64_t size = 22;
  for (const VcdEncoder::Change& change : changes) size += change.bits.size() + 7;
  return size;
}

}  // namespace

std::string full_name(const SignalInfo& signal) {
  return signal.component.empty() ? signal.name : signal.component + '.' + signal.name;
}

VcdEncoder::VcdEncoder(std::vector<SignalInfo> signals, const WaveOptions& options,
                       std::uint64_t max_size)
    : signals_(std::move(signals)),
      initial_(signals_.size(), "0"),
      from_(options.from),
      window_end_(options.to),
      to_(options.to),
      last_(options.last),
      max_size_(max_size),
      comment_(options.comment),
      file_(options.path) {}

void VcdEncoder::add(const std::vector<Change>& changes) {
  if (changes.empty() || !wants(changes.front().at)) return;
  if (changes.front().at <= from_) {
    for (const Change& change : changes) initial_[change.signal] = change.bits;
  } else if (last_ != kNever) {
    keep(changes);
  } else {
    write(changes);
  }
}

void VcdEncoder::keep(const std::vector<Change>& changes) {
  const Time at = changes.front().at;
  kept_.push_back(changes);
  kept_size_ += size_bound(changes);
  if (at - from_ > last_) from_ = at - last_;
  // When there is too much, the oldest part goes: the point is to see what led up to the end.
  const std::uint64_t room = max_size_ - std::min(max_size_ / 2, 128 * signals_.size());
  while (!kept_.empty() && (kept_.front().front().at <= from_ || kept_size_ > room)) {
    if (kept_.front().front().at > from_) {
      from_ = kept_.front().front().at;
      warning_ = fmt::format("the waves were cut to fit trace.max_size ({})",
                             format_quantity(max_size_, Unit::size));
    }
    for (Change& change : kept_.front()) initial_[change.signal] = change.bits;
    kept_size_ -= size_bound(kept_.front());
    kept_.pop_front();
  }
}

void VcdEncoder::write(const std::vector<Change>& changes) {
  begin();
  const Time at = changes.front().at;
  std::string text = fmt::format("#{}\n", at);
  for (const Change& change : changes) append_value(text, change.signal, change.bits);
  if (file_.size() + text.size() + kTrailerSize > max_size_) {
    to_ = written_to_;
    warning_ = fmt::format("the waves stop at {} ns, where they reached trace.max_size ({})",
                           to_ns(written_to_), format_quantity(max_size_, Unit::size));
    return;
  }
  file_.write(text);
  written_to_ = at;
}

void VcdEncoder::write_kept() {
  for (const std::vector<Change>& changes : std::exchange(kept_, {})) {
    if (wants(changes.front().at)) write(changes);
  }
}

std::string VcdEncoder::finish(Time tail) {
  write_kept();
  if (!begun_ && from_ > 0 && warning_.empty()) {
    warning_ =
        fmt::format("nothing changed in the waves' window, which starts at {} ns", to_ns(from_));
  }
  begin();
  const Time end = std::clamp(window_end_, written_to_, written_to_ + tail);
  if (end > written_to_) file_.write(fmt::format("#{}\n", end));
  written_to_ = end;
  file_.close(end);
  return warning_;
}

void VcdEncoder::begin() {
  if (std::exchange(begun_, true)) return;
  std::string text = "$version pvrdma-sim $end\n";
  if (!comment_.empty()) text += fmt::format("$comment {} $end\n", comment_);
  text += "$timescale 1ps $end\n" + declarations();
  text += fmt::format("$enddefinitions $end\n#{}\n$dumpvars\n", from_);
  for (std::uint32_t i = 0; i < signals_.size(); ++i) append_value(text, i, initial_[i]);
  file_.write(text + "$end\n");
  written_to_ = from_;
}

std::string VcdEncoder::declarations() const {
  std::map<std::vector<std::string>, std::string> by_scope;
  for (std::uint32_t i = 0; i < signals_.size(); ++i) {
    std::vector<std::string> scopes = split_at_dots(full_name(signals_[i]));
    const std::string leaf = scopes.back();
    scopes.pop_back();
    const unsigned width = signals_[i].width;
    by_scope[scopes] += fmt::format("$var wire {} {} {}{} $end\n", width, code_of(i), leaf,
                                    width > 1 ? fmt::format(" [{}:0]", width - 1) : "");
  }
  std::string text;
  std::vector<std::string> open;
  const auto move_to = [&](const std::vector<std::string>& scopes) {
    while (std::ranges::mismatch(open, scopes).in1 != open.end()) {
      text += "$upscope $end\n";
      open.pop_back();
    }
    while (open.size() < scopes.size()) {
      open.push_back(scopes[open.size()]);
      text += fmt::format("$scope module {} $end\n", open.back());
    }
  };
  for (const auto& [scopes, variables] : by_scope) {
    move_to(scopes);
    text += variables;
  }
  move_to({});
  return text;
}

void VcdEncoder::append_value(std::string& text, std::uint32_t signal,
                              const std::string& bits) const {
  const bool vector = signals_[signal].width > 1;
  if (vector) text += 'b';
  text += bits;
  if (vector) text += ' ';
  text += code_of(signal);
  text += '\n';
}

}  // namespace pvrdma::waves
