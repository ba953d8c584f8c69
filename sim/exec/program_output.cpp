#include "sim/exec/program_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace pvrdma::exec {
namespace {

constexpr std::size_t kMostKept = 64 << 10;
constexpr std::size_t kLongestLine = 1 << 20;

}  // namespace

posix::Descriptor ProgramOutput::add(int to, std::string prefix) {
  std::array<int, 2> ends{};
  posix::checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  Stream& stream = streams_.emplace_back();
  stream.to = to;
  stream.prefix = std::move(prefix);
  stream.pipe.emplace(watch_, posix::Descriptor(ends[0]), POLLIN,
                      [this, &stream] { receive(stream); });
  return posix::Descriptor(ends[1]);
}

void ProgramOutput::receive(Stream& stream) {
  if (!posix::read_some(stream.pipe->file().get(), stream.pending)) stream.pipe.reset();
  if (stream.prefix.empty()) return pass_on(stream, std::exchange(stream.pending, {}));
  if (stream.pending.size() > kLongestLine) stream.pending += '\n';
  std::string lines;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = stream.pending.find('\n', start)) != std::string::npos;
       start = end + 1)
    lines += stream.prefix + stream.pending.substr(start, end + 1 - start);
  stream.pending.erase(0, start);
  pass_on(stream, lines);
}

void ProgramOutput::pass_on(const Stream& stream, const std::string& text) {
  if (kept_.size() < kMostKept) {
    kept_ += text.substr(0, kMostKept - kept_.size());
    if (kept_.size() == kMostKept) kept_ += "\n(The rest is left out.)\n";
  }
  try {
    if (error_.empty()) posix::write_all(stream.to, text, "the program's output");
  } catch (const std::system_error& error) {
    error_ = error.what();
  }
}

void ProgramOutput::finish() {
  for (Stream& stream : streams_) {
    if (!stream.pending.empty()) pass_on(stream, stream.prefix + stream.pending + "\n");
  }
}

}  // namespace pvrdma::exec
