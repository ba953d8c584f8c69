#pragma once

#include <csignal>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/exec/rdma/verbs_file.h"
#include "sim/system/system.h"

namespace pvrdma::exec {

/// Joins the programs to their nodes' adapters: serves doorbells, charges each thread's core for
/// its posts and polls, and wakes those that spin when DMA writes to their memory.
class Adapters {
 public:
  /// With `every_poll`, no empty poll is skipped.
  Adapters(Supervisor& supervisor, Files& files, sim::System& system,
           std::span<const NodeIdentity> nodes, TrafficLog& log, bool every_poll);

  bool has_commands() const;

 private:
  struct Node {
    explicit Node(sim::Driver& its_driver) : driver(its_driver) {}

    sim::Driver& driver;
    CommandQueue commands;
    std::deque<sim::Cpu> cores;
    std::vector<sim::Cpu*> free_cores;
  };
  /// A program that has opened its adapter.
  struct User {
    std::shared_ptr<AddressSpace> space;
    std::vector<std::weak_ptr<VerbsFile>> files;
  };

  std::shared_ptr<ServedFile> open(Thread& thread);
  void forget(Process& process);
  sim::Cpu& core_of(const Thread& thread);
  Time charge(Thread& thread);
  void on_dma_write(Process& process, AddressSpace::Audience audience);
  bool on_fault(Thread& thread, const siginfo_t& info);
  void on_doorbell(Thread& thread, VerbsFile& file, std::uint32_t offset, std::uint32_t value);
  void on_empty_poll(Thread& thread, UserCq& cq);
  void serve_map(Thread& thread);
  void serve_unmap(Thread& thread);

  Supervisor& supervisor_;
  Files& files_;
  std::span<const NodeIdentity> identities_;
  TrafficLog& log_;
  bool every_poll_;
  std::deque<Node> nodes_;
  std::map<pid_t, User> users_;
  std::map<const Thread*, sim::Cpu*> cores_;
};

}  // namespace pvrdma::exec
