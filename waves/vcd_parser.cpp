#include "waves/vcd_parser.h"

#include <utility>

namespace pvrdma::waves {

void VcdParser::feed(std::string_view text) {
  for (const char letter : text) {
    if (letter > ' ') {
      word_ += letter;
    } else if (!word_.empty()) {
      end_word();
      word_.clear();
    }
  }
}

void VcdParser::end_word() {
  if (!defined_) {
    if (word_ == "$end") return end_command();
    command_.push_back(word_);
  } else if (!vector_.empty()) {
    if (vector_[0] == 'b') report(word_, std::string_view(vector_).substr(1));
    vector_.clear();
  } else if (word_[0] == '#') {
    time_ = std::stoull(word_.substr(1));
  } else if (word_[0] == 'b' || word_[0] == 'r') {
    vector_ = word_;
  } else if (word_[0] != '$') {
    report(word_.substr(1), std::string_view(word_).substr(0, 1));
  }
}

void VcdParser::end_command() {
  const std::vector<std::string> words = std::exchange(command_, {});
  if (words.empty()) return;
  if (words[0] == "$scope") {
    scopes_.push_back(words.size() > 2 ? words[2] : "");
  } else if (words[0] == "$upscope" && !scopes_.empty()) {
    scopes_.pop_back();
  } else if (words[0] == "$enddefinitions") {
    defined_ = true;
  } else if (words[0] == "$var" && words.size() >= 5 && words[1] != "real") {
    std::string name;
    for (const std::string& scope : scopes_) name += scope + '.';
    variables_[words[3]].push_back(
        on_variable_(name + words[4], static_cast<unsigned>(std::stoul(words[2]))));
  }
}

void VcdParser::report(const std::string& code, std::string_view bits) const {
  const auto found = variables_.find(code);
  if (found == variables_.end()) return;
  for (const std::uint32_t variable : found->second) on_change_(variable, bits, time_);
}

}  // namespace pvrdma::waves
