#include "sim/exec/threads/process_table.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {

Thread& ProcessTable::add(pid_t id, std::uint32_t node) {
  const ThreadStatus status = status_of(id);
  Process* process = find_process(status.process);
  if (process == nullptr) {
    posix::Descriptor handle(
        posix::checked(static_cast<int>(syscall(SYS_pidfd_open, id, 0)), "pidfd_open"));
    process = &processes_.emplace_back(
        Process{id, status.inner_id, node, std::move(handle), status.name, status.parent});
    live_.push_back(process);
  }
  Thread& thread = threads_.emplace_back(tracer_, id, *process, on_due_);
  thread.inner_id = status.inner_id;
  process->threads.push_back(&thread);
  return thread;
}

void ProcessTable::remove(Thread& thread) {
  thread.process.cpu_of_ended_threads += thread.cpu_time();
  std::erase(thread.process.threads, &thread);
  thread.alarm.cancel();
  thread.watched.clear();
  thread.wait.reset();
  thread.has_ended = has_garbage_ = true;
}

int ProcessTable::reap(Process& process, pid_t reaped, int status) {
  // The main thread is reported last.
  for (auto thread = process.threads.rbegin(); thread != process.threads.rend(); ++thread) {
    Tracee& tracee = (*thread)->tracee;
    if (tracee.id() == reaped) continue;
    Stop stop = tracee.wait();
    for (; stop.kind != Stop::Kind::ended; stop = tracee.wait()) tracee.resume();
    if (tracee.id() == process.id) status = stop.value;
  }
  return status;
}

void ProcessTable::remove(Process& process) {
  while (!process.threads.empty()) remove(*process.threads.back());
  std::erase(live_, &process);
}

void ProcessTable::collect(const Thread& ringing) {
  if (!has_garbage_ || ringing.has_ended) return;
  has_garbage_ = false;
  threads_.remove_if([](const Thread& thread) { return thread.has_ended; });
  processes_.remove_if([](const Process& process) { return process.threads.empty(); });
}

Process* ProcessTable::find_process(pid_t id) {
  const auto found = std::ranges::find(live_, id, &Process::id);
  return found != live_.end() ? *found : nullptr;
}

Thread* ProcessTable::find_thread(pid_t id) {
  const auto found = std::ranges::find_if(threads_, [id](const Thread& thread) {
    return !thread.has_ended && thread.tracee.id() == id;
  });
  return found != threads_.end() ? &*found : nullptr;
}

std::string name_of(const Process& process) {
  return fmt::format("node{}: {} (process {})", process.node, process.program, process.inner_id);
}

std::string name_of(const Thread& thread) {
  std::string process = name_of(thread.process);
  if (thread.process.threads.size() == 1) return process;
  return fmt::format("{}, thread {}", process, thread.inner_id);
}

}  // namespace pvrdma::exec
