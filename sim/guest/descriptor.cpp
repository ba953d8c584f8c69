#include "sim/guest/descriptor.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "model/core/input_error.h"

namespace pvrdma::sim::guest {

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

Descriptor listen_at(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw InputError("'" + path + "' is too long for a socket: set TMPDIR to a shorter path");
  }
  path.copy(address.sun_path, path.size());
  const std::string action = "listen at '" + path + "'";
  Descriptor listener(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), action));
  checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), action);
  checked(listen(listener.get(), 1), action);
  return listener;
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const auto written = static_cast<int>(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0 && errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else {
      bytes.remove_prefix(checked(written, "write to " + std::string(name)));
    }
  }
}

}  // namespace pvrdma::sim::guest
