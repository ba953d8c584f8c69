#include "sim/exec/rdma/event_file.h"

#include <poll.h>

#include <cerrno>

namespace pvrdma::exec {

void EventFile::push(std::span<const std::uint8_t> event, std::uint32_t* reads) {
  events_.push_back({{event.begin(), event.end()}, reads});
  set_readable(true);
}

void EventFile::drop(const std::uint32_t* reads) {
  std::erase_if(events_, [reads](const Event& event) { return event.reads == reads; });
  if (events_.empty()) set_readable(false);
}

void EventFile::read(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size) {
  if (events_.empty()) {
    return files_.await(thread, file, POLLIN, {.what = "waits for " + what_, .restarts = true},
                        file.blocks());
  }
  fail_unless(size >= events_.front().bytes.size(), EINVAL);
  const Event event = std::move(events_.front());
  events_.pop_front();
  if (events_.empty()) set_readable(false);
  if (event.reads != nullptr) ++*event.reads;
  scheduler_.note_work(thread);
  thread.memory().write(address, event.bytes);
  thread.tracee.answer(std::ssize(event.bytes));
}

}  // namespace pvrdma::exec
