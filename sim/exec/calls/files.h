#pragma once

#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "posix/descriptor.h"
#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

struct OpenFile;

/// A file that the supervisor serves. The program holds a named pipe, so that Linux's own poll and
/// epoll work on it, and Linux says when its last descriptor is closed.
class ServedFile {
 public:
  virtual ~ServedFile() = default;

  // These answer the thread's call or make it wait. They throw CallError.
  virtual void read(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size);
  virtual void write(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size);
  virtual void map(Thread& thread);
  virtual void on_closed() {}
  /// Unless zero, fstat() shows it as this character device.
  virtual dev_t device() const { return 0; }

 protected:
  /// Each call with true is a new edge for epoll.
  void set_readable(bool readable);

 private:
  friend class Files;

  FileWatch* watch_ = nullptr;
  std::optional<FileWatch::Entry> pipe_;  ///< Its end for writing.
  bool readable_ = false;
};

/// The supervisor's copy of a program's descriptor.
struct OpenFile {
  int number = -1;
  posix::Descriptor copy;
  struct stat status{};
  std::shared_ptr<ServedFile> served;

  int flags() const;
  bool blocks() const;
  bool is_ready(short events) const;
  bool is_socket() const { return S_ISSOCK(status.st_mode); }
  /// An option of SOL_SOCKET.
  template <typename T = int>
  T option(int name) const {
    T value{};
    socklen_t size = sizeof value;
    getsockopt(copy.get(), SOL_SOCKET, name, &value, &size);
    return value;
  }
};

/// The programs' descriptors, and the calls that open files and ask about them.
class Files {
 public:
  using Opener = std::function<std::shared_ptr<ServedFile>(Thread&)>;

  /// `folder` is the run's, as the supervisor reaches it.
  Files(Supervisor& supervisor, std::string folder);

  /// Throws CallError with EBADF.
  OpenFile get(const Thread& thread, int number) const;
  /// Empty if the descriptor is not open.
  static posix::Descriptor copy_of(const Thread& thread, int number);
  /// Gives a thread that stands at a call a descriptor. `flags` may have O_CLOEXEC and O_NONBLOCK.
  int install(Thread& thread, const std::shared_ptr<ServedFile>& file, int flags);
  void add_device(const std::string& path, Opener open) { devices_[path] = std::move(open); }
  bool is_standard_input(const OpenFile& file) const;
  /// For a call that cannot go on until a file is ready: blocks, or fails it with EAGAIN.
  void await(Thread& thread, OpenFile& file, std::uint32_t events, Wait wait, bool blocks);
  const std::string& folder() const { return folder_; }

 private:
  void open(Thread& thread, int at, std::size_t path_index);
  void open_pipe(Thread& thread, std::size_t flags_index);
  void look(Thread& thread, const std::string& path);
  void stat_descriptor(Thread& thread, std::uint64_t address);
  void lock(Thread& thread, const Call& without_waiting);

  Supervisor& supervisor_;
  std::string folder_;
  dev_t pipes_device_ = 0;
  struct stat input_{};
  std::map<ino_t, std::shared_ptr<ServedFile>> served_;
  std::map<std::string, Opener> devices_;
};

/// A site for IdlePace: the call, where it is made from, and `detail`.
std::uint64_t site_of(Thread& thread, std::uint64_t detail = 0);
/// Makes a call on the file as if that had O_NONBLOCK.
long run_without_blocking(Thread& thread, const OpenFile& file, const Call& call);
/// How the supervisor reaches what a thread means by a path.
std::string path_for(const Thread& thread, int at, const std::string& path);

}  // namespace pvrdma::exec
