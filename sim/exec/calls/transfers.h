#pragma once

#include <sys/uio.h>

#include <cstdint>
#include <vector>

#include "sim/exec/calls/files.h"
#include "sim/exec/calls/sockets.h"

namespace pvrdma::exec {

/// The calls that read and write. Linux moves the bytes, but is never left to wait.
class Transfers {
 public:
  Transfers(Supervisor& supervisor, Files& files, Sockets& sockets);

 private:
  struct Transfer {
    bool reads = false;
    std::vector<iovec> pieces;  ///< Empty if the call has none that it could go on with.
    int flags = 0;
    std::vector<std::uint8_t> destination;

    std::uint64_t size() const;
  };

  static Transfer transfer_of(const Thread& thread);
  void serve(Thread& thread);
  void serve_own(Thread& thread, OpenFile& file, const Transfer& transfer);
  void move_bytes(Thread& thread, OpenFile& file, const Transfer& transfer);
  void await(Thread& thread, OpenFile& file, const Transfer& transfer, bool blocks);

  Supervisor& supervisor_;
  Files& files_;
  Sockets& sockets_;
};

/// Fills a program's buffer from the run's seed.
void fill_randomly(Supervisor& supervisor, const Thread& thread, std::uint64_t address,
                   std::uint64_t size);

}  // namespace pvrdma::exec
