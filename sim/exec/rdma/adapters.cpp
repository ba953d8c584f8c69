#include "sim/exec/rdma/adapters.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "sim/exec/nodes/node_files.h"
#include "sim/exec/trace/instruction.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

bool is_private(const Thread& thread, std::uint64_t address) {
  return std::ranges::any_of(mappings_of(thread.tracee.id()), [address](const Mapping& mapping) {
    return mapping.start <= address && address < mapping.end && !mapping.shared;
  });
}

}  // namespace

Adapters::Adapters(Supervisor& supervisor, Files& files, sim::System& system,
                   std::span<const NodeIdentity> nodes, TrafficLog& log, bool every_poll)
    : supervisor_(supervisor),
      files_(files),
      identities_(nodes),
      log_(log),
      every_poll_(every_poll) {
  for (std::uint32_t node = 0; node < system.nodes(); ++node) {
    sim::Driver& driver = nodes_.emplace_back(system.host(node).driver()).driver;
    driver.interrupts().on_async_event([this, &driver](const abi::Eqe& event) {
      for (const auto& [process, user] : users_) {
        for (const std::weak_ptr<VerbsFile>& opened : user.files) {
          const std::shared_ptr<VerbsFile> file = opened.lock();
          if (file && &file->driver() == &driver) file->on_async_event(event);
        }
      }
    });
  }
  files.add_device(kVerbsDevice, [this](Thread& thread) { return open(thread); });
  supervisor.on({SYS_mmap}, [this](Thread& thread) { serve_map(thread); });
  supervisor.on({SYS_munmap, SYS_mremap, SYS_madvise, SYS_brk},
                [this](Thread& thread) { serve_unmap(thread); });
  supervisor.listen({
      .charge = [this](Thread& thread) { return charge(thread); },
      .fault = [this](Thread& thread, const siginfo_t& info) { return on_fault(thread, info); },
      .thread_ended =
          [this](Thread& thread) {
            if (const auto core = cores_.extract(&thread))
              nodes_[core.mapped()->scope().node()].free_cores.push_back(core.mapped());
          },
      .executed = [this](Process& process) { forget(process); },
      .process_ended = [this](Process& process, int) { forget(process); },
  });
}

bool Adapters::has_commands() const {
  return std::ranges::any_of(nodes_, [](const Node& node) { return node.commands.is_busy(); });
}

std::shared_ptr<ServedFile> Adapters::open(Thread& thread) {
  Process& process = thread.process;
  User& user = users_[process.id];
  if (!user.space) {
    user.space = std::make_shared<AddressSpace>(
        process.id, [this, &process](auto audience) { on_dma_write(process, audience); });
  }
  Node& node = nodes_[process.node];
  auto file = std::make_shared<VerbsFile>(VerbsFile::Surroundings{
      supervisor_, files_, node.driver, node.commands, log_, identities_, user.space});
  std::erase_if(user.files, [](const auto& opened) { return opened.expired(); });
  user.files.push_back(file);
  return file;
}

void Adapters::forget(Process& process) {
  if (const auto user = users_.extract(process.id)) user.mapped().space->abandon();
}

sim::Cpu& Adapters::core_of(const Thread& thread) {
  sim::Cpu*& core = cores_[&thread];
  if (core != nullptr) return *core;
  Node& node = nodes_[thread.process.node];
  if (node.free_cores.empty()) return *(core = &node.cores.emplace_back(node.driver.machine()));
  core = node.free_cores.back();
  node.free_cores.pop_back();
  return *core;
}

/// A poll that finds what it asks for does not stop, so it is charged at the next stop.
Time Adapters::charge(Thread& thread) {
  const auto user = users_.find(thread.process.id);
  if (user == users_.end()) return now();
  const auto core = [this, &thread]() -> sim::Cpu& { return core_of(thread); };
  if (thread.left_loop) core().spend(core().costs().poll_memory);
  for (const std::weak_ptr<VerbsFile>& opened : user->second.files) {
    const std::shared_ptr<VerbsFile> file = opened.lock();
    if (file && file->catch_up(core)) supervisor_.scheduler().note_work(thread);
  }
  return cores_.contains(&thread) ? core().time() : now();
}

void Adapters::on_dma_write(Process& process, AddressSpace::Audience audience) {
  using Audience = AddressSpace::Audience;
  if (audience == Audience::nobody) return;
  for (const Process* each :
       audience == Audience::node ? supervisor_.table().processes() : std::vector{&process}) {
    if (each->node != process.node) continue;
    for (Thread* thread : each->threads) {
      const std::optional<Wait>& wait = thread->wait;
      if (audience == Audience::memory_spinners && !(wait && wait->kind == Wait::Kind::memory))
        continue;
      const bool has_core = wait && wait->spins() && cores_.contains(thread);
      supervisor_.scheduler().disturb(*thread, has_core ? core_of(*thread).notice() : now());
    }
  }
}

bool Adapters::on_fault(Thread& thread, const siginfo_t& info) {
  const auto user = users_.find(thread.process.id);
  if (info.si_code != SEGV_ACCERR || user == users_.end()) return false;
  const auto address = reinterpret_cast<std::uint64_t>(info.si_addr);
  const auto offset = static_cast<std::uint32_t>(address % abi::kPageSize);
  for (const std::weak_ptr<VerbsFile>& opened : user->second.files) {
    const std::shared_ptr<VerbsFile> file = opened.lock();
    if (!file || address == offset || file->doorbell_page() != address - offset) continue;
    user_regs_struct& registers = thread.tracee.change_registers();
    const auto store = Instruction(thread.memory(), registers.rip).store(registers);
    if (!store) {
      throw RunFailure{
          "setup", fmt::format("{} touches its doorbell page at {} with other than a 32-bit mov",
                               name_of(thread), place_of(thread.tracee.id(), registers.rip))};
    }
    registers.rip += store->length;
    thread.in_provider = true;
    on_doorbell(thread, *file, offset, store->value);
    return true;
  }
  return false;
}

void Adapters::on_doorbell(Thread& thread, VerbsFile& file, std::uint32_t offset,
                           std::uint32_t value) {
  const std::uint32_t handle = value & abi::kUarHandleMask;
  const std::uint32_t flag = value & ~abi::kUarHandleMask;
  sim::Cpu& core = core_of(thread);
  UserCq* const cq = offset == abi::kUarCqOffset ? file.find_cq(handle) : nullptr;
  UserQp* const qp = offset == abi::kUarQpOffset ? file.find_qp(handle) : nullptr;
  UserSrq* const srq = offset == abi::kUarSrqOffset ? file.find_srq(handle) : nullptr;
  if (cq != nullptr && flag == abi::kUarCqPoll) return on_empty_poll(thread, *cq);

  if (qp != nullptr && flag == abi::kUarQpSend) {
    if (thread.pace.skipped_blindly(core.costs().poll, now()) > kMicrosecond) {
      supervisor_.warn(fmt::format(
          "{} left a loop of empty polls by itself, as if it counted them, so the loop took too "
          "long; --every-poll makes it exact",
          thread.process.program));
    }
    qp->on_send_doorbell(thread, core);
  } else if (qp != nullptr && flag == abi::kUarQpRecv) {
    qp->on_receive_doorbell(core);
  } else if (srq != nullptr && flag == abi::kUarSrqRecv) {
    srq->on_doorbell(core);
  } else {
    // An arm, or one that the device will reject.
    core.ring({.address = file.context().uar_address() + offset, .value = {value, 0}});
  }
  if (cq == nullptr) supervisor_.scheduler().note_work(thread);
  Scheduler::delay(thread, core.time());
}

void Adapters::on_empty_poll(Thread& thread, UserCq& cq) {
  // The provider looks again.
  if (cq.queue.has_entry()) return;
  sim::Cpu& core = core_of(thread);
  cq.note_empty(core, every_poll_);
  Scheduler& scheduler = supervisor_.scheduler();
  if (every_poll_) {
    core.spend(std::max(core.costs().poll, kNanosecond));
    scheduler.headway().note_try();
    return Scheduler::delay(thread, core.time());
  }
  const std::uint32_t handle = cq.queue.handle();
  scheduler.idle(thread, site_of(thread, handle), IdlePace::Look::poll,
                 {.what = "polls CQ " + std::to_string(handle)});
}

void Adapters::serve_map(Thread& thread) {
  const Call& call = thread.call;
  if ((call.args[3] & MAP_ANONYMOUS) == 0 && (call.args[3] & MAP_SHARED) != 0) {
    if (const auto file = files_.get(thread, call.integer(4)).served) return file->map(thread);
  }
  if ((call.args[3] & MAP_FIXED) != 0) serve_unmap(thread);
}

void Adapters::serve_unmap(Thread& thread) {
  const auto found = users_.find(thread.process.id);
  if (found == users_.end()) return;
  AddressSpace& space = *found->second.space;
  const Call& call = thread.call;
  const std::uint64_t address = call.args[0];
  std::uint64_t length = call.args[1];
  if (call.number == SYS_brk) {
    const auto heap_end = static_cast<std::uint64_t>(thread.tracee.run(call.with(0, 0)));
    thread.tracee.reenter();
    length = address != 0 && address < heap_end ? heap_end - address : 0;
  }
  if (length == 0 || !space.has_pinned(address, length)) return;
  if (call.number == SYS_madvise) {
    const int advice = call.integer(2);
    if (advice != MADV_REMOVE && (advice != MADV_DONTNEED || !is_private(thread, address))) return;
  }
  if (call.number != SYS_mremap) return space.keep(address, length, address);
  const std::uint64_t kept_length = std::min(length, call.args[2]);
  space.keep(address + kept_length, length - kept_length, address + kept_length);
  const long moved_to = thread.tracee.run(call);
  if (moved_to > 0 && std::cmp_not_equal(moved_to, address))
    space.keep(address, kept_length, moved_to);
}

}  // namespace pvrdma::exec
