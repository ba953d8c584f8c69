#include "waves/wave_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/temporary.h"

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

/// The body of the converter's process. vcd2fst needs a folder of its own, which this process
/// removes even if the simulator was killed.
int convert_to_fst(const posix::Descriptor& input, const posix::Descriptor& output) {
  const posix::TemporaryFolder folder;
  const std::string fst = folder.path() / "waves.fst";
  posix::Subprocess vcd2fst([&]() -> int {
    dup2(input.get(), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    posix::exec({"vcd2fst", "--vcdname=-", "--fstname=" + fst});
  });
  vcd2fst.wait();
  // If it ended early, the simulator must not meet a closed socket and SIGPIPE.
  for (std::string unread; posix::read_some(input.get(), unread);) unread.clear();
  if (vcd2fst.exit_code() != 0) return 1;
  std::filesystem::copy_file(fst, output.path(), std::filesystem::copy_options::overwrite_existing);
  return 0;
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
  sink_ = posix::Descriptor(path_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path_.c_str(), O_WRONLY | O_CLOEXEC | start, 0666));
  if (!sink_) throw InputError(cannot_write(path_, std::strerror(errno)));
}

WaveFile::~WaveFile() {
  if (converter_ && sink_) shutdown(sink_.get(), SHUT_WR);
}

void WaveFile::start_converter() {
  if (!posix::find_program("vcd2fst")) {
    throw InputError(cannot_write(path_, "FST needs vcd2fst, from the package gtkwave"));
  }
  try {
    converted_ = posix::unnamed_file();
  } catch (const std::system_error& error) {
    throw InputError(cannot_write(path_, error.what()));
  }
  auto ends = posix::socket_pair();
  sink_ = std::move(ends.first);
  const auto body = [&] {
    setpgid(0, 0);  // So that it outlives Ctrl-C and completes the file.
    sink_ = {};
    return convert_to_fst(ends.second, converted_);
  };
  converter_.emplace(body, 0);
}

void WaveFile::write(std::string_view text) {
  size_ += text.size();
  buffer_ += text;
  if (buffer_.size() >= kWriteBuffer) flush();
}

void WaveFile::flush() {
  try {
    if (error_.empty()) posix::write_all(sink_.get(), buffer_, path_);
  } catch (const std::system_error& error) {
    error_ = error.code().message();
  }
  buffer_.clear();
}

void WaveFile::close(Time end) {
  flush();
  if (converter_) finish_conversion(end);
  if (::close(sink_.release()) != 0 && error_.empty()) error_ = std::strerror(errno);
  if (!error_.empty()) throw std::runtime_error(cannot_write(path_, error_));
}

void WaveFile::finish_conversion(Time end) {
  // Closing would not end the input while a later fork holds a copy of the socket.
  shutdown(sink_.get(), SHUT_WR);
  converter_->wait();
  std::ifstream from(converted_.path(), std::ios::binary);
  if (converter_->exit_code() != 0) {
    error_ = "vcd2fst failed";
  } else if (!fst_ends_at(from, end)) {
    error_ = "vcd2fst left it incomplete; is the temporary folder full?";
  }
  if (!error_.empty()) return;
  std::ofstream to(path_, std::ios::binary);
  to << from.rdbuf();
  to.close();
  if (!to) error_ = std::strerror(errno);
}

}  // namespace pvrdma::waves
