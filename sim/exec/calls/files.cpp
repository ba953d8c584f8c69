#include "sim/exec/calls/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "sim/exec/nodes/node_files.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {

void ServedFile::read(Thread& /*thread*/, OpenFile& /*file*/, std::uint64_t /*address*/,
                      std::size_t /*size*/) {
  throw CallError{EINVAL};
}

void ServedFile::write(Thread& /*thread*/, OpenFile& /*file*/, std::uint64_t /*address*/,
                       std::size_t /*size*/) {
  throw CallError{EINVAL};
}

void ServedFile::map(Thread& /*thread*/) { throw CallError{ENODEV}; }

void ServedFile::set_readable(bool readable) {
  if (!pipe_) return;
  if (std::exchange(readable_, readable)) {
    const posix::Descriptor other_end(
        ::open(pipe_->file().path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    char byte = 0;
    std::ignore = ::read(other_end.get(), &byte, 1);
  }
  if (!readable) return;
  std::ignore = ::write(pipe_->file().get(), "!", 1);
  watch_->check_soon();
}

int OpenFile::flags() const { return fcntl(copy.get(), F_GETFL); }

bool OpenFile::blocks() const { return (flags() & O_NONBLOCK) == 0; }

bool OpenFile::is_ready(short events) const {
  pollfd file{copy.get(), events};
  return poll(&file, 1, 0) > 0;
}

std::uint64_t site_of(Thread& thread, std::uint64_t detail) {
  const user_regs_struct& registers = thread.tracee.registers();
  const std::array<std::uint64_t, 3> words{registers.rip, registers.rsp, detail};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), sizeof words});
}

long run_without_blocking(Thread& thread, const OpenFile& file, const Call& call) {
  const int flags = file.flags();
  fcntl(file.copy.get(), F_SETFL, flags | O_NONBLOCK);
  const long result = thread.tracee.run(call);
  fcntl(file.copy.get(), F_SETFL, flags);
  return result;
}

std::string path_for(const Thread& thread, int at, const std::string& path) {
  const std::string base = path.starts_with('/') ? "root"
                           : at == AT_FDCWD      ? "cwd"
                                                 : fmt::format("fd/{}", at);
  return proc_path(thread.tracee.id(), base + "/" + path);
}

Files::Files(Supervisor& supervisor, std::string folder)
    : supervisor_(supervisor), folder_(std::move(folder)) {
  struct stat status{};
  posix::checked(stat(folder_.c_str(), &status), "the run's folder");
  pipes_device_ = status.st_dev;
  fstat(STDIN_FILENO, &input_);

  supervisor.on({SYS_open}, [this](Thread& thread) { open(thread, AT_FDCWD, 0); });
  supervisor.on({SYS_openat}, [this](Thread& thread) { open(thread, thread.call.integer(0), 1); });
  supervisor.on({SYS_stat, SYS_lstat, SYS_access}, [this](Thread& thread) {
    look(thread, thread.memory().path(thread.call.args[0]));
  });
  supervisor.on({SYS_fstat},
                [this](Thread& thread) { stat_descriptor(thread, thread.call.args[1]); });
  supervisor.on({SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2}, [this](Thread& thread) {
    const Call& call = thread.call;
    const std::string path = call.args[1] != 0 ? thread.memory().path(call.args[1]) : "";
    if (!path.empty()) return look(thread, path);
    if (call.number == SYS_newfstatat && call.integer(0) >= 0)
      stat_descriptor(thread, call.args[2]);
  });
  supervisor.on({SYS_flock}, [this](Thread& thread) {
    const std::uint64_t operation = thread.call.args[1];
    if ((operation & LOCK_NB) == 0) lock(thread, thread.call.with(1, operation | LOCK_NB));
  });
  supervisor.on({SYS_fcntl}, [this](Thread& thread) {
    const int command = thread.call.integer(1);
    if (command == F_SETLKW) lock(thread, thread.call.with(1, F_SETLK));
    if (command == F_OFD_SETLKW) lock(thread, thread.call.with(1, F_OFD_SETLK));
  });
}

posix::Descriptor Files::copy_of(const Thread& thread, int number) {
  const auto copy =
      static_cast<int>(syscall(SYS_pidfd_getfd, thread.process.handle.get(), number, 0));
  return posix::Descriptor(copy < 0 && errno == EBADF ? copy : posix::checked(copy, "pidfd_getfd"));
}

OpenFile Files::get(const Thread& thread, int number) const {
  OpenFile file{number, copy_of(thread, number)};
  fail_unless(file.copy && fstat(file.copy.get(), &file.status) == 0, EBADF);
  if (const auto found = served_.find(file.status.st_ino);
      found != served_.end() && file.status.st_dev == pipes_device_) {
    file.served = found->second;
  }
  return file;
}

bool Files::is_standard_input(const OpenFile& file) const {
  return file.status.st_dev == input_.st_dev && file.status.st_ino == input_.st_ino;
}

int Files::install(Thread& thread, const std::shared_ptr<ServedFile>& file, int flags) {
  const std::string outside = folder_ + "/pipe";
  const std::string inside = fmt::format("{}/pipe", kRunFolder);
  posix::checked(mkfifo(outside.c_str(), S_IRUSR | S_IWUSR), "making a pipe");
  const long number = thread.tracee.run_with(
      {SYS_open, {0, static_cast<std::uint64_t>(O_RDWR | (flags & (O_CLOEXEC | O_NONBLOCK)))}}, 0,
      {reinterpret_cast<const std::uint8_t*>(inside.c_str()), inside.size() + 1});
  posix::Descriptor pipe(::open(outside.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  unlink(outside.c_str());
  fail_unless(number >= 0, static_cast<int>(-number));

  struct stat status{};
  posix::checked(fstat(pipe.get(), &status), "opening a pipe");
  served_[status.st_ino] = file;
  file->watch_ = &supervisor_.scheduler().files();
  // With no reader left, it has an error.
  file->pipe_.emplace(*file->watch_, std::move(pipe), 0, [this, inode = status.st_ino] {
    const std::shared_ptr<ServedFile> closed = std::move(served_.extract(inode).mapped());
    closed->pipe_.reset();
    closed->on_closed();
  });
  return static_cast<int>(number);
}

void Files::await(Thread& thread, OpenFile& file, std::uint32_t events, Wait wait, bool blocks) {
  wait.files.push_back({std::move(file.copy), events});
  if (blocks) return supervisor_.scheduler().block(thread, std::move(wait));
  thread.tracee.answer(-EAGAIN);
  supervisor_.scheduler().idle(thread, site_of(thread, file.number), IdlePace::Look::poll,
                               std::move(wait));
}

void Files::open(Thread& thread, int at, std::size_t path_index) {
  const std::string path = thread.memory().path(thread.call.args[path_index]);
  const int flags = thread.call.integer(path_index + 1);
  if (const auto device = devices_.find(path); device != devices_.end())
    return thread.tracee.answer(install(thread, device->second(thread), flags));
  // Those of these folders are the supervisor's own, or links to pipes that have no name.
  const bool may_block = (flags & (O_NONBLOCK | O_PATH)) == 0 && (flags & O_ACCMODE) != O_RDWR &&
                         !path.starts_with("/proc/") && !path.starts_with("/dev/fd/") &&
                         !path.starts_with("/dev/std");
  struct stat status{};
  if (may_block && stat(path_for(thread, at, path).c_str(), &status) == 0 &&
      S_ISFIFO(status.st_mode)) {
    return open_pipe(thread, path_index + 1);
  }
  look(thread, path);
}

/// A reader gets its descriptor at once, and waits for the writer in its first read.
void Files::open_pipe(Thread& thread, std::size_t flags_index) {
  const long number =
      thread.tracee.run(thread.call.with(flags_index, thread.call.args[flags_index] | O_NONBLOCK));
  if (number >= 0) {
    const OpenFile file = get(thread, static_cast<int>(number));
    fcntl(file.copy.get(), F_SETFL, file.flags() & ~O_NONBLOCK);
    return supervisor_.scheduler().note_work(thread);
  }
  if (number != -ENXIO) return;
  thread.tracee.reenter();
  supervisor_.scheduler().retry(thread, "opens a named pipe that nobody reads");
}

/// A program may wait for a file to appear.
void Files::look(Thread& thread, const std::string& path) {
  supervisor_.scheduler().idle(thread, site_of(thread, std::hash<std::string>()(path)),
                               IdlePace::Look::poll, {.what = "keeps looking at a file"});
}

void Files::stat_descriptor(Thread& thread, std::uint64_t address) {
  OpenFile file = get(thread, thread.call.integer(0));
  if (!file.served || file.served->device() == 0) return;
  file.status.st_mode = S_IFCHR | DEFFILEMODE;
  file.status.st_rdev = file.served->device();
  thread.memory().store(address, file.status);
  thread.tracee.answer(0);
}

void Files::lock(Thread& thread, const Call& without_waiting) {
  if (thread.tracee.run(without_waiting) != -EAGAIN) return;
  thread.tracee.reenter();
  supervisor_.scheduler().retry(thread, "waits for the lock of a file");
}

}  // namespace pvrdma::exec
