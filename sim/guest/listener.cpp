#include "sim/guest/listener.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "model/core/input_error.h"

namespace pvrdma::sim::guest {

posix::Descriptor listen_at(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw InputError("'" + path + "' is too long for a socket: set TMPDIR to a shorter path");
  }
  path.copy(address.sun_path, path.size());
  const std::string action = "listen at '" + path + "'";
  posix::Descriptor listener(
      posix::checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), action));
  posix::checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
                 action);
  posix::checked(listen(listener.get(), 1), action);
  return listener;
}

}  // namespace pvrdma::sim::guest
