#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <set>
#include <string_view>

#include "model/core/input_error.h"
#include "rtl/design/inventory.h"
#include "rtl/design/list_words.h"

namespace pvrdma::cosim {
namespace {

namespace fs = std::filesystem;

// Any other option could change what is built, or where, behind the harness's back.
constexpr std::array kIgnoredOptions{
    "-sv",       "-sverilog",  "-cc",        "-assert",    "-trace",
    "-Wall",     "-Wno-fatal", "-no-timing", "-lint-only", "-relative-includes",
    "+librescan"};
constexpr std::array kPassedPrefixes{"-Wno-",
                                     "-Wwarn-",
                                     "-Werror-",
                                     "+1364-",
                                     "+1800-",
                                     "+systemverilogext+",
                                     "+verilog1995ext+",
                                     "+verilog2001ext+"};
constexpr std::array kPassedWithValue{"-timescale", "-timescale-override", "-default-language",
                                      "-language",  "-unroll-count",       "-unroll-stmts"};

struct PathEntry {
  enum class Kind : std::uint8_t { source, library, list, nearby_list, library_folder, include };
  Kind kind;
  ListWord word;

  bool is_folder() const { return kind >= Kind::library_folder; }
};

/// Verilator counts the paths of a -f file from the working directory, and most people write them
/// from the list's folder. The first relative path tells which is meant.
fs::path base_of(const fs::path& list, std::vector<PathEntry> entries) {
  fs::path beside = list.parent_path();
  std::erase_if(entries, [](const PathEntry& each) { return each.word.text.starts_with('/'); });
  if (entries.empty()) return beside;
  const auto file = std::ranges::find_if_not(entries, &PathEntry::is_folder);
  const ListWord& word = file == entries.end() ? entries.front().word : file->word;
  if (!fs::exists(word.text)) return beside;
  if (exists(beside / word.text) && !equivalent(beside / word.text, word.text)) {
    throw InputError(fmt::format(
        "{}: '{}' is both in the working directory and beside the list; run from the list's "
        "folder, or give absolute paths",
        word.place, word.text));
  }
  return fs::current_path();
}

class ListReader {
 public:
  Inventory read(const fs::path& list) {
    read_list(absolute(list), false);
    for (const fs::path& folder : library_folders_) {
      const std::set<fs::path> files{fs::directory_iterator(folder), fs::directory_iterator()};
      for (const fs::path& file : files) {
        if (extensions_.contains(file.extension())) inventory_.sources.push_back({file, true});
      }
    }
    return std::move(inventory_);
  }

 private:
  using Kind = PathEntry::Kind;

  void read_list(const fs::path& list, bool nearby) {
    // Lists of several blocks often name the same list of common cells.
    if (std::ranges::count(inventory_.lists, canonical(list)) != 0) return;
    inventory_.lists.push_back(canonical(list));
    const std::vector<PathEntry> entries = read_options(words_of_list(list));
    const fs::path base = nearby ? list.parent_path() : base_of(list, entries);
    inventory_.other_folders.push_back(canonical(base));
    for (const PathEntry& entry : entries) add(entry, base);
  }

  /// Returns the paths among the words.
  std::vector<PathEntry> read_options(const std::vector<ListWord>& words) {
    std::vector<PathEntry> entries;
    for (auto word = words.begin(); word != words.end(); ++word) {
      const std::string option = word->text.substr(word->text.starts_with("--") ? 1 : 0);
      const auto value = [&]() -> const ListWord& {
        if (word + 1 != words.end()) return *++word;
        throw InputError(fmt::format("{}: {} needs a value", word->place, word->text));
      };
      if (option == "-f" || option == "-F") {
        entries.push_back({option == "-f" ? Kind::list : Kind::nearby_list, value()});
      } else if (option == "-v" || option == "-y") {
        entries.push_back({option == "-v" ? Kind::library : Kind::library_folder, value()});
      } else if (option == "-top" || option == "-top-module") {
        if (value().text == "pvrdma_slice") continue;
        throw InputError(word->place + ": the top module must be pvrdma_slice");
      } else if (std::ranges::count(kPassedWithValue, option) != 0) {
        inventory_.verilator_options.push_back(word->text);
        inventory_.verilator_options.push_back(value().text);
      } else if (option.starts_with('-') || option.starts_with('+')) {
        read_joined_option(option, *word, entries);
      } else {
        entries.push_back({Kind::source, *word});
      }
    }
    return entries;
  }

  void read_joined_option(const std::string& option, const ListWord& word,
                          std::vector<PathEntry>& entries) {
    if (std::ranges::count(kIgnoredOptions, option) != 0) return;
    const auto starts = [&option](const char* prefix) { return option.starts_with(prefix); };
    if (starts("+incdir+") || starts("-I")) {
      for (const std::string& folder : values_of(option))
        entries.push_back({Kind::include, {folder, word.place}});
    } else if (starts("+define+") || starts("-D")) {
      for (const std::string& define : values_of(option)) inventory_.defines.push_back(define);
    } else if (starts("+libext+")) {
      for (const std::string& extension : values_of(option)) extensions_.insert(extension);
    } else if (std::ranges::any_of(kPassedPrefixes, starts)) {
      inventory_.verilator_options.push_back(word.text);
    } else {
      throw InputError(fmt::format(
          "{}: the option '{}' is not taken; a list may hold sources, -f, -F, -v, -y, +incdir+, "
          "+define+, +libext+, and options for warnings, the language and the timescale",
          word.place, word.text));
    }
  }

  /// Of -XVALUE, or of +NAME+VALUE+VALUE.
  static std::vector<std::string> values_of(std::string_view option) {
    std::vector<std::string> values;
    if (option.starts_with('-')) {
      values.emplace_back(option.substr(2));
    } else {
      for (const auto part : std::views::split(option.substr(option.find('+', 1)), '+'))
        values.emplace_back(part.begin(), part.end());
    }
    std::erase(values, "");
    return values;
  }

  void add(const PathEntry& entry, const fs::path& base) {
    const fs::path path = base / entry.word.text;
    if (entry.is_folder() ? !is_directory(path) : !is_regular_file(path)) {
      throw InputError(fmt::format("{}: there is no {} '{}' (looked for '{}')", entry.word.place,
                                   entry.is_folder() ? "folder" : "file", entry.word.text,
                                   path.string()));
    }
    if (entry.kind == Kind::list || entry.kind == Kind::nearby_list) {
      read_list(path, entry.kind == Kind::nearby_list);
    } else if (entry.is_folder()) {
      inventory_.include_path.push_back(canonical(path));
      if (entry.kind == Kind::library_folder) library_folders_.push_back(canonical(path));
    } else if (path.extension() == ".vlt") {
      inventory_.waivers.push_back(path);
    } else if (path.extension() == ".c" || path.extension() == ".cc" ||
               path.extension() == ".cpp") {
      throw InputError(fmt::format("{}: '{}' is not RTL; DPI code and benches are not built",
                                   entry.word.place, entry.word.text));
    } else {
      inventory_.sources.push_back({path, entry.kind == Kind::library});
    }
  }

  Inventory inventory_{.ordered = true};
  std::vector<fs::path> library_folders_;
  std::set<fs::path> extensions_{".v", ".sv"};
};

}  // namespace

Inventory read_file_list(const std::filesystem::path& list) { return ListReader().read(list); }

}  // namespace pvrdma::cosim
