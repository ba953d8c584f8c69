#include "sim/report/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "model/core/input_error.h"
#include "posix/temporary.h"
#include "waves/wave_file.h"

namespace pvrdma::sim {
namespace {

namespace fs = std::filesystem;

/// Follows links, even one whose target does not exist yet.
fs::path resolve_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : resolved;
}

mode_t mode_for(const fs::path& target) {
  struct stat existing{};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code reported_below;
  stream_ = waves::names_descriptor(path_) || fs::is_other(path_, reported_below);
  if (!stream_) target_ = resolve_links(path_);
  if (const std::string cause = obstacle(); !cause.empty()) {
    throw InputError(fmt::format("cannot write '{}': {}", path_, cause));
  }
}

OutputFile::~OutputFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

std::string OutputFile::obstacle() const {
  if (is_stdout()) return {};
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!fs::status_known(status)) return error.message();
  if (fs::is_directory(status) || !fs::path(path_).has_filename()) return "it is a folder";
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) return std::strerror(errno);
  if (stream_) return {};
  const fs::path folder = target_.parent_path();
  if (!fs::is_directory(folder, error)) {
    return fmt::format("there is no folder '{}'", folder.string());
  }
  return access(folder.c_str(), W_OK | X_OK) == 0 ? "" : std::strerror(errno);
}

const posix::Descriptor& OutputFile::content() {
  if (content_) return content_;
  try {
    content_ = stream_ ? posix::unnamed_file() : posix::unnamed_file(target_.parent_path());
  } catch (const std::system_error& error) {
    fail(error.what());
  }
  return content_;
}

std::string OutputFile::temp_path() { return content().path(); }

void OutputFile::append(std::string_view text) {
  posix::write_all(content().get(), text, "'" + path_ + "'");
}

void OutputFile::stage() {
  if (stream_ || !staged_.empty()) return;
  if (const std::string cause = obstacle(); !cause.empty()) fail(cause);
  std::random_device random;
  staged_ = target_.parent_path() / fmt::format(".pvrdma-{:08x}{:08x}", random(), random());
  std::error_code error;
  if (!posix::link_file(content(), staged_)) fs::copy_file(temp_path(), staged_, error);
  if (!error) fs::permissions(staged_, fs::perms(mode_for(target_)), error);
  if (error) fail(error.message());
}

void OutputFile::commit() {
  if (stream_) {
    copy_to_stream();
    return;
  }
  // A new file needs no hidden name, which a kill could leave behind.
  if (staged_.empty() && fchmod(content().get(), mode_for(target_)) == 0 &&
      posix::link_file(content(), target_)) {
    return;
  }
  stage();
  if (rename(staged_.c_str(), target_.c_str()) != 0) fail(std::strerror(errno));
  staged_.clear();
}

void OutputFile::write(std::string_view content) {
  append(content);
  commit();
}

void OutputFile::copy_to_stream() {
  const posix::Descriptor device(is_stdout()
                                     ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!device || lseek(content().get(), 0, SEEK_SET) != 0) fail(std::strerror(errno));
  const std::string name = is_stdout() ? "to standard output" : "'" + path_ + "'";
  for (std::string block; posix::read_some(content().get(), block); block.clear()) {
    posix::write_all(device.get(), block, name);
  }
}

void OutputFile::fail(std::string_view cause) const {
  throw std::runtime_error(fmt::format("cannot write '{}': {}", path_, cause));
}

bool same_file(const std::string& first, const std::string& second) {
  const fs::path one = first == "-" ? "/dev/stdout" : first;
  const fs::path other = second == "-" ? "/dev/stdout" : second;
  std::error_code absent;
  if (!fs::exists(one, absent)) return resolve_links(one) == resolve_links(other);
  return fs::is_regular_file(one, absent) && fs::equivalent(one, other, absent);
}

void print_to_stdout(std::string_view text) {
  posix::write_all(STDOUT_FILENO, text, "to standard output");
}

}  // namespace pvrdma::sim
