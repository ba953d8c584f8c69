#include "sim/exec/calls/transfers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

bool is_random_device(const OpenFile& file) {
  const dev_t device = file.status.st_rdev;
  return S_ISCHR(file.status.st_mode) && (device == makedev(1, 8) || device == makedev(1, 9));
}

std::vector<iovec> load_pieces(const Thread& thread, std::uint64_t address, std::uint64_t count) {
  fail_unless(count <= IOV_MAX, EINVAL);
  return thread.memory().load_array<iovec>(address, count);
}

/// A call that goes on with a transfer from `offset`, to the end of that piece.
Call rest_of(const OpenFile& file, bool reads, std::span<const iovec> pieces, int flags,
             std::uint64_t offset) {
  for (; offset >= pieces.front().iov_len; pieces = pieces.subspan(1))
    offset -= pieces.front().iov_len;
  const long on_socket = reads ? SYS_recvfrom : SYS_sendto;
  return {file.is_socket() ? on_socket : SYS_write,
          {static_cast<std::uint64_t>(file.number),
           reinterpret_cast<std::uint64_t>(pieces.front().iov_base) + offset,
           pieces.front().iov_len - offset, static_cast<std::uint64_t>(flags)}};
}

}  // namespace

void fill_randomly(Supervisor& supervisor, const Thread& thread, std::uint64_t address,
                   std::uint64_t size) {
  std::array<std::uint64_t, 512> block;
  for (std::uint64_t done = 0; done < size; done += sizeof block) {
    const std::size_t part = std::min<std::uint64_t>(size - done, sizeof block);
    std::generate_n(block.begin(), (part + 7) / 8, [&] { return supervisor.random().bits(); });
    thread.memory().write(address + done, abi::bytes_of(block).first(part));
  }
}

std::uint64_t Transfers::Transfer::size() const {
  std::uint64_t sum = 0;
  for (const iovec& piece : pieces) sum += piece.iov_len;
  return sum;
}

Transfers::Transfers(Supervisor& supervisor, Files& files, Sockets& sockets)
    : supervisor_(supervisor), files_(files), sockets_(sockets) {
  supervisor.on(
      {SYS_read, SYS_readv, SYS_preadv2, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_write,
       SYS_writev, SYS_pwritev2, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_sendfile},
      [this](Thread& thread) { serve(thread); });
}

Transfers::Transfer Transfers::transfer_of(const Thread& thread) {
  const auto& [number, args] = thread.call;
  Transfer transfer{.reads = number == SYS_read || number == SYS_readv || number == SYS_preadv2 ||
                             number == SYS_recvfrom || number == SYS_recvmsg ||
                             number == SYS_recvmmsg};
  switch (number) {
    case SYS_sendto:
      if (args[4] != 0) transfer.destination = load_address(thread, args[4], args[5]);
      [[fallthrough]];
    case SYS_recvfrom: transfer.flags = thread.call.integer(3); [[fallthrough]];
    case SYS_read:
    case SYS_write: transfer.pieces = {{reinterpret_cast<void*>(args[1]), args[2]}}; break;
    case SYS_readv:
    case SYS_preadv2:
    case SYS_writev:
    case SYS_pwritev2: transfer.pieces = load_pieces(thread, args[1], args[2]); break;
    case SYS_recvmsg:
    case SYS_sendmsg: {
      const auto message = thread.memory().load<msghdr>(args[1]);
      const auto name = reinterpret_cast<std::uint64_t>(message.msg_name);
      if (!transfer.reads && name != 0)
        transfer.destination = load_address(thread, name, message.msg_namelen);
      transfer.pieces =
          load_pieces(thread, reinterpret_cast<std::uint64_t>(message.msg_iov), message.msg_iovlen);
      transfer.flags = thread.call.integer(2);
      break;
    }
    case SYS_recvmmsg:
    case SYS_sendmmsg: transfer.flags = thread.call.integer(3); break;
    default: break;
  }
  return transfer;
}

void Transfers::serve(Thread& thread) {
  OpenFile file = files_.get(thread, thread.call.integer(0));
  const mode_t mode = file.status.st_mode;
  if (S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode))
    return supervisor_.scheduler().note_work(thread);
  const Transfer transfer = transfer_of(thread);
  if (file.served || (transfer.reads && is_random_device(file)))
    return serve_own(thread, file, transfer);
  if (thread.call.number == SYS_sendmmsg && file.option(SO_DOMAIN) == AF_UNIX &&
      file.option(SO_TYPE) == SOCK_DGRAM) {
    supervisor_.refuse(thread, "sendmmsg on a Unix socket", ENOSYS);
  }
  if (!transfer.reads && file.is_socket() && thread.call_progress == 0 &&
      !sockets_.may_send(thread, file, transfer.destination, transfer.size())) {
    return;
  }
  // Others share the flags of the run's own input, and a new named pipe would seem to have ended.
  const bool looks_first = transfer.reads && (file.flags() & O_ACCMODE) != O_WRONLY &&
                           (files_.is_standard_input(file) || (S_ISFIFO(mode) && file.blocks()));
  if (!looks_first) return move_bytes(thread, file, transfer);
  if (transfer.size() != 0 && !file.is_ready(POLLIN))
    return await(thread, file, transfer, file.blocks());
  supervisor_.scheduler().note_work(thread);
}

void Transfers::serve_own(Thread& thread, OpenFile& file, const Transfer& transfer) {
  fail_unless(thread.call.number != SYS_sendto && thread.call.number != SYS_recvfrom, ENOTSOCK);
  fail_unless(!transfer.pieces.empty(), EINVAL);
  const auto address = reinterpret_cast<std::uint64_t>(transfer.pieces.front().iov_base);
  const std::size_t size = transfer.pieces.front().iov_len;
  if (!file.served) {
    fill_randomly(supervisor_, thread, address, size);
    thread.tracee.answer(static_cast<long>(size));
  } else if (transfer.reads) {
    file.served->read(thread, file, address, size);
  } else {
    file.served->write(thread, file, address, size);
  }
}

void Transfers::move_bytes(Thread& thread, OpenFile& file, const Transfer& transfer) {
  const bool blocks = file.blocks() && (transfer.flags & MSG_DONTWAIT) == 0;
  const bool wants_all =
      blocks && (!transfer.reads || ((transfer.flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
                                     file.option(SO_TYPE) == SOCK_STREAM));
  std::uint64_t& done = thread.call_progress;
  for (;; thread.tracee.reenter()) {
    const long result = run_without_blocking(
        thread, file,
        done == 0 ? thread.call
                  : rest_of(file, transfer.reads, transfer.pieces, transfer.flags, done));
    if (result == -EAGAIN) break;
    if (result <= 0) return thread.tracee.answer(done != 0 ? static_cast<long>(done) : result);
    supervisor_.scheduler().note_work(thread);
    if (!transfer.reads && file.is_socket()) sockets_.note_sent(file, result);
    done += result;
    if (!wants_all || done >= transfer.size()) return thread.tracee.answer(static_cast<long>(done));
    // The supervisor itself may be the reader, and can make room at once.
    supervisor_.scheduler().files().check();
  }
  if (blocks) thread.tracee.reenter();
  await(thread, file, transfer, blocks);
}

void Transfers::await(Thread& thread, OpenFile& file, const Transfer& transfer, bool blocks) {
  Wait wait{.restarts = true};
  std::string kind = S_ISFIFO(file.status.st_mode) ? "a pipe" : "a file";
  if (files_.is_standard_input(file)) {
    kind = "standard input";
    wait.kind = Wait::Kind::input;
  } else if (file.is_socket()) {
    kind = sockets_.describe(file);
    const Time limit =
        duration_of(file.option<timeval>(transfer.reads ? SO_RCVTIMEO : SO_SNDTIMEO));
    if (limit != 0) wait = {.deadline = after(thread.call_began, limit)};
  }
  if (now() >= wait.deadline) {
    return thread.tracee.answer(thread.call_progress != 0 ? static_cast<long>(thread.call_progress)
                                                          : -EAGAIN);
  }
  wait.what = fmt::format("{} {} (descriptor {})", transfer.reads ? "reads from" : "writes to",
                          kind, file.number);
  files_.await(thread, file, transfer.reads ? POLLIN : POLLOUT, std::move(wait), blocks);
}

}  // namespace pvrdma::exec
