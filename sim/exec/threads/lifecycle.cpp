// The supervisor's part in the beginning and the end of threads, programs and processes.

#include <elf.h>

#include <utility>

#include "sim/exec/threads/supervisor.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {

void Supervisor::on_clone(Thread& thread, const Stop& stop) {
  Thread& child = table_.add(stop.value, thread.process.node);
  child.tracee.wait();
  child.alarm.ring_by(now());
  scheduler_.note_work(thread);
  if (stop.kind != Stop::Kind::vforked) return;
  child.process.vforked_by = thread.tracee.id();
  scheduler_.hold(thread, "waits for the child of its vfork");
}

void Supervisor::release_vfork_parent(Process& process) {
  if (process.vforked_by == 0) return;
  if (Thread* parent = table_.find_thread(std::exchange(process.vforked_by, 0)))
    scheduler_.release(*parent);
}

void Supervisor::on_exec(Thread& thread) {
  Process& process = thread.process;
  for (Thread* other : std::vector(process.threads)) {
    if (other == &thread) continue;
    tracer_.forget(other->tracee.id());
    drop(*other);
  }
  thread.tracee.take_id(process.id);
  thread.inner_id = process.inner_id;
  process.program = status_of(process.id).name;
  process.counting_spins.clear();
  hide_real_time(thread);
  scheduler_.note_work(thread);
  release_vfork_parent(process);
  for (const Listener& listener : listeners_) {
    if (listener.executed) listener.executed(process);
  }
}

/// Without the vDSO, the C library makes real calls for the time.
void Supervisor::hide_real_time(Thread& thread) {
  constexpr std::uint64_t kWord = sizeof(std::uint64_t);
  constexpr std::uint64_t kSegmentOf64Bits = 0x33;
  if (thread.tracee.registers().cs != kSegmentOf64Bits)
    throw RunFailure{"setup", name_of(thread) + " is not a 64-bit program"};
  const ProcessMemory memory = thread.memory();
  // The stack has the count of arguments, they, the environment, and then the auxiliary vector.
  std::uint64_t at = thread.tracee.registers().rsp;
  at += (memory.load<std::uint64_t>(at) + 2) * kWord;
  while (memory.load<std::uint64_t>(at) != 0) at += kWord;
  for (at += kWord;; at += sizeof(Elf64_auxv_t)) {
    const auto entry = memory.load<Elf64_auxv_t>(at);
    if (entry.a_type == AT_NULL) return;
    if (entry.a_type == AT_SYSINFO_EHDR) memory.store(at, Elf64_auxv_t{AT_IGNORE});
    if (entry.a_type == AT_RANDOM)
      memory.store(entry.a_un.a_val, std::array{random_.bits(), random_.bits()});
  }
}

void Supervisor::drop(Thread& thread) {
  scheduler_.forget(thread);
  for (const Listener& listener : listeners_) {
    if (listener.thread_ended) listener.thread_ended(thread);
  }
  table_.remove(thread);
}

void Supervisor::end_thread(Thread& thread) {
  thread.tracee.resume();
  thread.tracee.wait();
  scheduler_.note_work(thread);
  drop(thread);
}

void Supervisor::end_process(Process& process, pid_t reaped, int status) {
  status = table_.reap(process, reaped, status);
  while (!process.threads.empty()) drop(*process.threads.back());
  table_.remove(process);
  scheduler_.headway().note_progress(now());
  release_vfork_parent(process);
  for (const Listener& listener : listeners_) {
    if (listener.process_ended) listener.process_ended(process, status);
  }
  // Its parent has had SIGCHLD, and its children any signal that they asked for.
  for (Process* other : table_.processes()) {
    if (other->id != process.parent && other->parent != process.id) continue;
    for (Thread* thread : other->threads) {
      if (thread->wait && thread->wait->kind == Wait::Kind::child) scheduler_.wake(*thread);
    }
    scheduler_.note_signal(*other);
  }
  reap_the_killed();
}

void Supervisor::reap_the_killed() {
  for (Process* process : table_.processes()) {
    if (process->threads.front()->tracee.is_stopped()) continue;
    return end_process(*process, 0, 0);
  }
}

}  // namespace pvrdma::exec
