#include "sim/verbs/verbs.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "sim/verbs/cluster_state.h"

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
  WorkListener* const& listener;
  bool& has_posted;
  std::shared_ptr<sim::Cpu> cpu = std::make_shared<sim::Cpu>(host.machine());
  sim::Context context{host.driver()};
  sim::ProtectionDomain pd{context};
};

Process::Process(Cluster& cluster, std::uint32_t node)
    : state_(new State{host_of(cluster.state_->system, node), cluster.state_->listener,
                       cluster.state_->has_posted}) {}
Process::~Process() = default;
Time Process::time() const { return state_->cpu->time(); }
void Process::compute(Time duration) { state_->cpu->spend(duration); }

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
  State(Process::State& owner, std::uint32_t entries)
      : sim::CompletionQueue(owner.context, entries, owner.cpu.get()), process(owner) {
    on_event([this] {
      notified = now();
      if (event_callback) event_callback();
    });
  }

  std::optional<abi::Cqe> polled(const std::optional<abi::Cqe>& cqe) const {
    if (cqe && process.listener != nullptr)
      process.listener->on_polled(*process.cpu, *cqe, notified);
    return cqe;
  }

  Process::State& process;
  std::function<void()> event_callback;
  Time notified = 0;
};

CompletionQueue::CompletionQueue(Process& process, std::uint32_t entries)
    : state_(std::make_unique<State>(*process.state_, entries)) {}
CompletionQueue::~CompletionQueue() = default;
std::optional<abi::Cqe> CompletionQueue::poll() { return state_->polled(state_->poll()); }
std::optional<abi::Cqe> CompletionQueue::wait(Time limit) {
  return state_->polled(state_->wait(limit));
}
void CompletionQueue::arm(Arm arm) { state_->arm(arm); }
void CompletionQueue::on_entry(std::function<void()> callback) {
  state_->on_entry(std::move(callback));
}
void CompletionQueue::on_event(std::function<void()> callback) {
  state_->event_callback = std::move(callback);
}

struct SharedReceiveQueue::State : sim::SharedReceiveQueue {
  using sim::SharedReceiveQueue::SharedReceiveQueue;
};

SharedReceiveQueue::SharedReceiveQueue(Process& process, std::uint32_t depth, std::uint32_t sges)
    : state_(std::make_unique<State>(process.state_->pd, depth, sges, process.state_->cpu.get())) {}
SharedReceiveQueue::~SharedReceiveQueue() = default;
bool SharedReceiveQueue::post_recv(std::span<const ReceiveRequest> requests) {
  return state_->post_recv(requests);
}

struct QueuePair::State : sim::QueuePair {
  State(Process::State& owner, sim::CompletionQueue& send_cq, sim::CompletionQueue& recv_cq,
        const QpInit& init, const sim::SharedReceiveQueue* srq)
      : sim::QueuePair(owner.pd, send_cq, recv_cq, init, srq, owner.cpu.get()),
        process(owner),
        sender{.core = owner.cpu, .signals_all = init.signal_all} {}

  Process::State& process;
  WorkListener::Sender sender;
};

QueuePair::QueuePair(Process& process, CompletionQueue& send_cq, CompletionQueue& recv_cq,
                     const QpInit& init, SharedReceiveQueue* srq)
    : state_(std::make_unique<State>(*process.state_, *send_cq.state_, *recv_cq.state_, init,
                                     srq != nullptr ? srq->state_.get() : nullptr)) {}
QueuePair::~QueuePair() {
  const Process::State& process = state_->process;
  if (process.listener != nullptr)
    process.listener->on_destroyed(process.cpu->scope().node(), handle());
}
QpAddress QueuePair::address(std::uint8_t gid_index) const { return state_->address(gid_index); }
void QueuePair::connect(const QpAddress& peer, const Connection& connection) {
  state_->connect(peer, connection);
  state_->sender.peer = peer.mac;
}
abi::UdOperands QueuePair::route_to(const QpAddress& peer, std::uint32_t qkey) const {
  return state_->route_to(peer, qkey);
}
std::uint32_t QueuePair::handle() const { return state_->handle(); }
bool QueuePair::post_send(std::span<const SendRequest> requests) {
  if (!state_->accepts(requests)) return false;
  state_->process.has_posted = true;
  if (WorkListener* listener = state_->process.listener)
    listener->on_post(state_->sender, state_->next_operation(), requests);
  return state_->post_send(requests);
}
bool QueuePair::post_recv(std::span<const ReceiveRequest> requests) {
  return state_->post_recv(requests);
}

}  // namespace pvrdma::verbs
