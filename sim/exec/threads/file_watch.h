#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "model/core/alarm.h"
#include "posix/descriptor.h"

namespace pvrdma::exec {

/// Tells which of many files are ready, and never waits.
class FileWatch {
 public:
  /// Watches a file, which it keeps open, for as long as it exists.
  class Entry {
   public:
    /// `events` are as for poll(). `on_ready` must end the readiness or the entry.
    Entry(FileWatch& watch, posix::Descriptor file, std::uint32_t events,
          std::function<void()> on_ready);
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    const posix::Descriptor& file() const { return file_; }

   private:
    FileWatch& watch_;
    posix::Descriptor file_;
    std::uint64_t number_;
  };

  FileWatch();
  /// Calls back for all that are ready, the oldest entry first.
  void check();
  /// The same, once the caller has returned.
  void check_soon() { soon_.ring_by(now()); }

 private:
  posix::Descriptor epoll_;
  std::map<std::uint64_t, std::function<void()>> callbacks_;
  std::uint64_t entries_made_ = 0;
  Alarm soon_{[this] { check(); }};
};

}  // namespace pvrdma::exec
