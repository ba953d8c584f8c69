#include "sim/verbs/verbs.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "sim/system/system.h"

namespace pvrdma::verbs {
namespace {

sim::Host& host_of(sim::System& system, std::uint32_t node) {
  if (node >= system.nodes()) {
    throw std::out_of_range(
        fmt::format("there is no node {}; they are 0 to {}", node, system.nodes() - 1));
  }
  return system.host(node);
}

}  // namespace

struct Process::State {
  sim::Host& host;
  sim::Cpu cpu{host.machine()};
  sim::Context context{host.driver()};
  sim::ProtectionDomain pd{context};
};

Process::Process(Cluster& cluster, std::uint32_t node)
    : state_(new State{host_of(*cluster.system_, node)}) {}
Process::~Process() = default;
Time Process::time() const { return state_->cpu.time(); }
void Process::compute(Time duration) { state_->cpu.spend(duration); }

struct MemoryRegion::State {
  State(Process::State& process, std::uint64_t size, std::uint32_t access)
      : memory(process.host.machine().memory),
        buffer(memory, sim::MemoryRegion::checked_length(process.host.driver(), 0, size)),
        region(process.pd, buffer, access) {}

  std::uint64_t address_of(std::uint64_t offset, std::size_t length) const {
    if (offset > buffer.size() || length > buffer.size() - offset) {
      throw std::out_of_range(fmt::format("{} bytes at offset {} leave a region of {} bytes",
                                          length, offset, buffer.size()));
    }
    return buffer.address(offset);
  }

  sim::HostMemory& memory;
  sim::Buffer buffer;
  sim::MemoryRegion region;
};

MemoryRegion::MemoryRegion(Process& process, std::uint64_t size, std::uint32_t access)
    : state_(std::make_unique<State>(*process.state_, size, access)) {}
MemoryRegion::~MemoryRegion() = default;
std::uint64_t MemoryRegion::address(std::uint64_t offset) const {
  return state_->region.address(offset);
}
std::uint32_t MemoryRegion::rkey() const { return state_->region.rkey(); }
abi::Sge MemoryRegion::sge(std::uint64_t offset, std::uint32_t length) const {
  return state_->region.sge(offset, length);
}
void MemoryRegion::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  state_->memory.read(state_->address_of(offset, bytes.size()), bytes);
}
void MemoryRegion::write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  state_->memory.write(state_->address_of(offset, bytes.size()), bytes);
}
void MemoryRegion::on_write(sim::Watch callback) { state_->buffer.watch(std::move(callback)); }

struct CompletionQueue::State : sim::CompletionQueue {
  using sim::CompletionQueue::CompletionQueue;
};

CompletionQueue::CompletionQueue(Process& process, std::uint32_t entries)
    : state_(std::make_unique<State>(process.state_->context, entries, &process.state_->cpu)) {}
CompletionQueue::~CompletionQueue() = default;
std::optional<abi::Cqe> CompletionQueue::poll() { return state_->poll(); }
std::optional<abi::Cqe> CompletionQueue::wait(Time limit) { return state_->wait(limit); }
void CompletionQueue::arm(Arm arm) { state_->arm(arm); }
void CompletionQueue::on_entry(std::function<void()> callback) {
  state_->on_entry(std::move(callback));
}
void CompletionQueue::on_event(std::function<void()> callback) {
  state_->on_event(std::move(callback));
}

struct SharedReceiveQueue::State : sim::SharedReceiveQueue {
  using sim::SharedReceiveQueue::SharedReceiveQueue;
};

SharedReceiveQueue::SharedReceiveQueue(Process& process, std::uint32_t depth, std::uint32_t sges)
    : state_(std::make_unique<State>(process.state_->pd, depth, sges, &process.state_->cpu)) {}
SharedReceiveQueue::~SharedReceiveQueue() = default;
bool SharedReceiveQueue::post_recv(std::span<const ReceiveRequest> requests) {
  return state_->post_recv(requests);
}

struct QueuePair::State : sim::QueuePair {
  using sim::QueuePair::QueuePair;
};

QueuePair::QueuePair(Process& process, CompletionQueue& send_cq, CompletionQueue& recv_cq,
                     const QpInit& init, SharedReceiveQueue* srq)
    : state_(std::make_unique<State>(process.state_->pd, *send_cq.state_, *recv_cq.state_, init,
                                     srq != nullptr ? srq->state_.get() : nullptr,
                                     &process.state_->cpu)) {}
QueuePair::~QueuePair() = default;
QpAddress QueuePair::address(std::uint8_t gid_index) const { return state_->address(gid_index); }
void QueuePair::connect(const QpAddress& peer, const Connection& connection) {
  state_->connect(peer, connection);
}
abi::UdOperands QueuePair::route_to(const QpAddress& peer, std::uint32_t qkey) const {
  return state_->route_to(peer, qkey);
}
std::uint32_t QueuePair::handle() const { return state_->handle(); }
bool QueuePair::post_send(std::span<const SendRequest> requests) {
  return state_->post_send(requests);
}
bool QueuePair::post_recv(std::span<const ReceiveRequest> requests) {
  return state_->post_recv(requests);
}

}  // namespace pvrdma::verbs
