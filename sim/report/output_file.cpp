#include "sim/report/output_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "model/core/input_error.h"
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

OutputFile::OutputFile(std::string path) : path_(std::move(path)), stream_(is_stdout()) {
  if (stream_) return;
  const auto refuse = [this](std::string_view cause) {
    return InputError(fmt::format("cannot write '{}': {}", path_, cause));
  };
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!fs::status_known(status)) throw refuse(error.message());
  if (fs::is_directory(status) || !fs::path(path_).has_filename()) throw refuse("it is a folder");
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) throw refuse(std::strerror(errno));
  stream_ = fs::is_other(status) || waves::names_descriptor(path_);
  if (stream_) return;

  target_ = resolve_links(path_);
  const fs::path folder = target_.parent_path();
  if (!fs::is_directory(folder, error)) {
    throw refuse(fmt::format("there is no folder '{}'", folder.string()));
  }
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw refuse(std::strerror(errno));
}

OutputFile::~OutputFile() {
  if (!temp_.empty()) unlink(temp_.c_str());
}

bool OutputFile::replaces(const fs::path& other) const {
  return !stream_ && target_ == resolve_links(other);
}

const std::string& OutputFile::temp_path() {
  if (!temp_.empty()) return temp_;
  const fs::path folder = stream_ ? fs::temp_directory_path() : target_.parent_path();
  const std::string extension = fs::path(path_).extension();
  std::string name = folder / (".pvrdma-XXXXXX" + extension);
  const int file = mkstemps(name.data(), static_cast<int>(extension.size()));
  if (file < 0) fail();
  close(file);
  temp_ = name;
  return temp_;
}

void OutputFile::commit() {
  if (stream_) {
    copy_to_stream();
    unlink(temp_.c_str());
  } else if (chmod(temp_path().c_str(), mode_for(target_)) != 0 ||
             rename(temp_.c_str(), target_.c_str()) != 0) {
    fail();
  }
  temp_.clear();
}

void OutputFile::write(std::string_view content) {
  std::ofstream file(temp_path(), std::ios::binary);
  file << content;
  file.close();
  if (!file) fail();
  commit();
}

void OutputFile::copy_to_stream() const {
  std::ifstream source(temp_, std::ios::binary);
  if (!source) fail();
  std::ofstream device;
  if (!is_stdout()) device.open(path_, std::ios::binary | std::ios::app);
  std::string block(std::size_t{1} << 16, '\0');
  while (source.read(block.data(), std::ssize(block)).gcount() > 0) {
    const std::string_view part(block.data(), source.gcount());
    if (is_stdout()) {
      print_to_stdout(part);
    } else if (!(device << part).flush()) {
      fail();
    }
  }
}

void OutputFile::fail() const {
  throw std::runtime_error(fmt::format("cannot write '{}': {}", path_, std::strerror(errno)));
}

void print_to_stdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::runtime_error(
        fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

}  // namespace pvrdma::sim
