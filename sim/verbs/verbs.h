#pragma once

// The verbs for a workload of your own. Each object is made by its constructor, which blocks and
// throws std::runtime_error if the device refuses, and must outlive those that are made from it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include "sim/host/verbs_types.h"
#include "sim/verbs/cluster.h"

namespace pvrdma::verbs {

using sim::Arm;
using sim::Connection;
using sim::kAccessAll;
using sim::QpAddress;
using sim::QpInit;
using sim::ReceiveRequest;
using sim::SendRequest;
using sim::SgeList;

/// A program on a node, with its own doorbell page, protection domain and core.
class Process {
 public:
  Process(Cluster& cluster, std::uint32_t node);
  ~Process();

  /// The core's clock, which is ahead of the simulation's while it has work to pay for.
  Time time() const;
  /// Keeps the core busy, so that what it does next takes effect later. It does not block.
  void compute(Time duration);

 private:
  friend class MemoryRegion;
  friend class CompletionQueue;
  friend class SharedReceiveQueue;
  friend class QueuePair;
  struct State;
  std::unique_ptr<State> state_;
};

/// Zeroed, page-aligned and registered memory.
class MemoryRegion {
 public:
  MemoryRegion(Process& process, std::uint64_t size, std::uint32_t access = kAccessAll);
  ~MemoryRegion();

  std::uint64_t address(std::uint64_t offset = 0) const;
  std::uint32_t rkey() const;
  abi::Sge sge(std::uint64_t offset, std::uint32_t length) const;

  // These take no simulated time, and throw std::out_of_range beyond its end.
  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;
  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes);
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T load(std::uint64_t offset) const {
    T value;
    read(offset, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
    return value;
  }
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void store(std::uint64_t offset, const T& value) {
    write(offset, {reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
  }

  /// Called just after each of the adapter's writes lands in it.
  void on_write(std::function<void(std::uint64_t offset, std::span<const std::uint8_t>)> callback);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class CompletionQueue {
 public:
  /// `entries` is rounded up to a power of two.
  CompletionQueue(Process& process, std::uint32_t entries);
  ~CompletionQueue();

  std::optional<abi::Cqe> poll();
  /// Blocks until there is an entry, for no longer than `limit`.
  std::optional<abi::Cqe> wait(Time limit = kNever);
  void arm(Arm arm = Arm::next);
  /// Called when an entry becomes visible, which is when a spinning thread would see it.
  void on_entry(std::function<void()> callback);
  /// Called from the interrupt handler, once for each arm() that is answered.
  void on_event(std::function<void()> callback);

 private:
  friend class QueuePair;
  struct State;
  std::unique_ptr<State> state_;
};

class SharedReceiveQueue {
 public:
  SharedReceiveQueue(Process& process, std::uint32_t depth, std::uint32_t sges = 1);
  ~SharedReceiveQueue();

  bool post_recv(std::span<const ReceiveRequest> requests);
  bool post_recv(const ReceiveRequest& request) { return post_recv({&request, 1}); }

 private:
  friend class QueuePair;
  struct State;
  std::unique_ptr<State> state_;
};

class QueuePair {
 public:
  QueuePair(Process& process, CompletionQueue& send_cq, CompletionQueue& recv_cq,
            const QpInit& init = {}, SharedReceiveQueue* srq = nullptr);
  QueuePair(Process& process, CompletionQueue& cq) : QueuePair(process, cq, cq) {}
  ~QueuePair();

  QpAddress address(std::uint8_t gid_index = sim::kIpv4Gid) const;
  /// From RESET to RTS, and blocks. A UD QP needs no peer.
  void connect(const QpAddress& peer = {}, const Connection& connection = {});
  /// For SendRequest::to.
  abi::UdOperands route_to(const QpAddress& peer, std::uint32_t qkey = sim::kDefaultQkey) const;
  /// What its completions carry as `qp`.
  std::uint32_t handle() const;

  // A list takes one doorbell. These return false, and post nothing, if the ring lacks room.
  bool post_send(std::span<const SendRequest> requests);
  bool post_send(const SendRequest& request) { return post_send({&request, 1}); }
  bool post_recv(std::span<const ReceiveRequest> requests);
  bool post_recv(const ReceiveRequest& request) { return post_recv({&request, 1}); }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pvrdma::verbs
