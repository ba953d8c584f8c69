#include "waves/view_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string_view>
#include <system_error>

#include "posix/descriptor.h"

namespace pvrdma::waves {
namespace {

constexpr std::string_view kChecksumLine = "[*] pvrdma-sim renews what has these checksums:";

std::string checksum_of(std::string_view text) {
  return fmt::format(" {:016x}", std::hash<std::string_view>()(text));
}

std::string present_text(const std::string& path) {
  return std::filesystem::is_regular_file(path) ? posix::read_file(path) : "";
}

/// Removes the line of checksums from the text, and returns it.
std::string take_checksums(std::string& text) {
  const std::size_t start = text.rfind(kChecksumLine);
  const std::size_t end = text.find('\n', start);
  if (end == std::string::npos) return {};
  std::string line = text.substr(start, end + 1 - start);
  text.erase(start, line.size());
  return line;
}

/// Half a file would pass for an edited one, so a failed write leaves none.
void write_or_remove(const std::filesystem::path& path, std::string_view text) {
  std::error_code ignored;
  create_directory(path.parent_path(), ignored);
  try {
    posix::write_file(path, text);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::permission_denied && is_regular_file(path))
      remove(path, ignored);
    throw;
  }
}

}  // namespace

std::vector<std::string> write_unless_edited(const TextFile& view,
                                             const std::vector<TextFile>& filters) {
  std::string old_view = present_text(view.path);
  const std::string old_checksums = take_checksums(old_view);
  const auto is_edited = [&old_checksums](const std::string& old, const TextFile& file) {
    return !old.empty() && old != file.text &&
           old_checksums.find(checksum_of(old)) == std::string::npos;
  };

  std::vector<std::string> kept;
  std::string checksums = std::string(kChecksumLine) + checksum_of(view.text);
  for (const TextFile& filter : filters) {
    checksums += checksum_of(filter.text);
    const std::string old = present_text(filter.path);
    if (is_edited(old, filter)) {
      kept.push_back(filter.path);
    } else if (old != filter.text) {
      write_or_remove(filter.path, filter.text);
    }
  }
  if (is_edited(old_view, view)) {
    kept.insert(kept.begin(), view.path);
  } else {
    write_or_remove(view.path, view.text + checksums + "\n");
  }
  return kept;
}

}  // namespace pvrdma::waves
