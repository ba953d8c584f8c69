#include "posix/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace pvrdma::posix {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

int checked(int result, std::string_view action) {
  if (result >= 0) return result;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot " + std::string(action));
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else {
      checked(-1, "write " + std::string(name));
    }
  }
}

bool read_some(int descriptor, std::string& into) {
  std::array<char, 1 << 16> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, block.data(), block.size()));
  if (size > 0) into.append(block.data(), size);
  return size > 0;
}

std::string read_file(const std::string& path) {
  const std::string action = "read '" + path + "'";
  const Descriptor file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), action));
  struct stat status{};
  checked(fstat(file.get(), &status), action);
  std::string content;
  content.reserve(status.st_size);
  while (read_some(file.get(), content)) continue;
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  const std::string name = "'" + path + "'";
  const std::string action = "write " + name;
  Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE), action));
  write_all(file.get(), content, name);
  checked(close(file.release()), action);
}

}  // namespace pvrdma::posix
