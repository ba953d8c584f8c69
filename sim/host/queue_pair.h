#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/host/completion_queue.h"
#include "sim/host/objects.h"
#include "sim/host/receive_queue.h"
#include "sim/host/send_queue.h"
#include "sim/host/verbs_types.h"

namespace pvrdma::sim {

class QueuePair {
 public:
  /// Posting is charged to `cpu`, which is the driver's unless given.
  QueuePair(ProtectionDomain& pd, CompletionQueue& send_cq, CompletionQueue& recv_cq,
            const QpInit& init = {}, const SharedReceiveQueue* srq = nullptr, Cpu* cpu = nullptr);
  ~QueuePair();

  // These never block. They return false, and post nothing, if the ring lacks room.
  bool post_send(std::span<const SendRequest> requests) { return sends_.post(requests); }
  bool post_send(const SendRequest& request) { return sends_.post({&request, 1}); }
  bool post_raw(std::span<const std::uint8_t> wqe) { return sends_.post_raw(wqe); }
  bool post_recv(std::span<const ReceiveRequest> requests) { return receives_.post(requests); }
  bool post_recv(const ReceiveRequest& request) { return receives_.post({&request, 1}); }

  bool accepts(std::span<const SendRequest> requests) { return sends_.accepts(requests); }

  /// Charges another core from now on.
  void run_on(Cpu& cpu) {
    cpu_ = &cpu;
    sends_.run_on(cpu);
    receives_.run_on(cpu);
  }

  /// From RESET to RTS. A UD or GSI QP needs no peer.
  void connect(const QpAddress& peer = {}, const Connection& connection = {});
  /// A move to RESET also empties the rings and drops the QP's unread CQEs.
  void modify(const abi::QpAttr& attrs, std::uint32_t mask);
  void move_to(abi::QpState state) { modify({.qp_state = state}, abi::kQpState); }
  abi::QpAttr query();

  QpAddress address(std::uint8_t gid_index = kIpv4Gid) const;
  /// For SendRequest::to.
  abi::UdOperands route_to(const QpAddress& peer, std::uint32_t qkey = kDefaultQkey,
                           std::uint8_t gid_index = kIpv4Gid) const;

  std::uint32_t handle() const { return handle_.value(); }
  std::uint32_t qpn() const { return qpn_; }
  /// The name that observers will know the next request by.
  OperationId next_operation() const { return sends_.next_operation(); }
  /// The header page, then the send entries, then the receive entries.
  Buffer& ring() { return ring_; }

 private:
  void create(const QpInit& init, const SharedReceiveQueue* srq);
  void purge_completions();

  ProtectionDomain& pd_;
  CompletionQueue& send_cq_;
  CompletionQueue& recv_cq_;
  Cpu* cpu_;
  abi::QpType type_;
  std::uint32_t qpn_ = 0;
  WorkRing::Shape send_shape_;
  WorkRing::Shape recv_shape_;
  Buffer ring_;
  PageDirectory directory_;
  SendQueue sends_;
  ReceiveQueue receives_;
  DeviceHandle handle_;
};

/// Connects two QPs to each other; `connection` is as the first sees it.
void connect(QueuePair& first, QueuePair& second, const Connection& connection = {});

}  // namespace pvrdma::sim
