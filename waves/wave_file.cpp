#include "waves/wave_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::waves {
namespace {

constexpr std::size_t kWriteBuffer = 1 << 16;

std::string cannot_write(const std::string& path, std::string_view cause) {
  return fmt::format("cannot write '{}': {}", path, cause);
}

/// An FST file starts with a block type, the block's length, the first time and the last.
bool fst_ends_at(std::istream& file, Time end) {
  std::array<char, 25> header{};
  file.read(header.data(), header.size());
  Time last = 0;
  for (std::size_t i = 17; i < header.size(); ++i) {
    last = last << 8 | static_cast<unsigned char>(header[i]);
  }
  return file && last == end && file.seekg(0);
}

}  // namespace

bool names_descriptor(std::string_view path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/");
}

WaveFile::WaveFile(std::string path) : path_(std::move(path)) {
  if (lower_case(path_).ends_with(".fst")) {
    start_converter();
    return;
  }
  const int start = names_descriptor(path_) ? O_APPEND : O_CREAT | O_TRUNC;
  descriptor_ = path_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path_.c_str(), O_WRONLY | O_CLOEXEC | start, 0666);
  if (descriptor_ < 0) throw InputError(cannot_write(path_, std::strerror(errno)));
}

WaveFile::~WaveFile() {
  release();
  if (!converted_.empty()) unlink(converted_.c_str());
}

void WaveFile::start_converter() {
  std::string converted = std::filesystem::temp_directory_path() / "pvrdma-waves-XXXXXX";
  // A socket, unlike a pipe, can be written without SIGPIPE if the converter has died.
  std::array<int, 2> ends{};
  if (::close(mkstemp(converted.data())) != 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw InputError(cannot_write(converted, std::strerror(errno)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // In a process group of its own, it outlives Ctrl-C and completes the file.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string program = "vcd2fst";
  std::string input = "--vcdname=-";
  std::string output = "--fstname=" + converted;
  const std::array<char*, 4> arguments{program.data(), input.data(), output.data(), nullptr};
  const int failure =
      posix_spawnp(&converter_, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (failure != 0) {
    ::close(ends[0]);
    unlink(converted.c_str());
    throw InputError(cannot_write(path_, "FST needs vcd2fst, from the package gtkwave"));
  }
  descriptor_ = ends[0];
  converted_ = converted;
}

void WaveFile::write(std::string_view text) {
  size_ += text.size();
  buffer_ += text;
  if (buffer_.size() >= kWriteBuffer) flush();
}

void WaveFile::flush() {
  std::string_view rest = buffer_;
  while (!rest.empty() && error_.empty()) {
    const ssize_t count = converter_ != 0
                              ? send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL)
                              : ::write(descriptor_, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      error_ = std::strerror(errno);
    }
  }
  buffer_.clear();
}

void WaveFile::release() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0 && error_.empty()) {
    error_ = std::strerror(errno);
  }
  if (converter_ == 0) return;
  int status = 0;
  while (waitpid(converter_, &status, 0) < 0 && errno == EINTR) {
  }
  converter_ = 0;
  if (status != 0) error_ = "vcd2fst failed";
}

void WaveFile::close(Time end) {
  flush();
  release();
  if (error_.empty() && !converted_.empty()) copy_converted(end);
  if (!error_.empty()) throw std::runtime_error(cannot_write(path_, error_));
}

void WaveFile::copy_converted(Time end) {
  std::ifstream from(converted_, std::ios::binary);
  if (!fst_ends_at(from, end)) {
    error_ = fmt::format("vcd2fst left '{}' incomplete", converted_);
    return;
  }
  std::ofstream to(path_, std::ios::binary);
  to << from.rdbuf();
  to.close();
  if (!to) error_ = std::strerror(errno);
}

}  // namespace pvrdma::waves
