#pragma once

#include <cstdint>
#include <span>

#include "model/qp/receive/atomic_unit.h"
#include "model/qp/receive/receive_context.h"
#include "model/qp/receive/replies.h"

namespace pvrdma {

/// Executes received requests and datagrams, and completes receive WQEs.
class ReceiveWork {
 public:
  ReceiveWork(QpEnvironment& env, PayloadWriter& writer, CompletionPath& completions,
              Replies& replies, AtomicUnit& atomics, QpErrors& errors)
      : env_(env),
        writer_(writer),
        completions_(completions),
        replies_(replies),
        atomics_(atomics),
        errors_(errors) {}

  // These return false if the packet must wait; the QP is then resumed.
  bool on_request(ReceiveContext& context, const Inbound& inbound);
  bool on_datagram(ReceiveContext& context, const Inbound& inbound);

  /// Accounts for a packet that its QP cannot take.
  void drop(const Inbound& inbound);
  /// The QP has gone to ERR: completes its receive WQEs.
  void flush(ReceiveContext& context);

 private:
  bool on_expected(ReceiveContext& context, const Inbound& inbound);
  void on_duplicate(ReceiveContext& context, const Inbound& inbound);
  void execute(ReceiveContext& context, const Inbound& inbound);
  bool fits_in_cqe(const ReceiveContext& context, const roce::Packet& packet) const;
  void complete_held(ReceiveContext& context, const Inbound& inbound, abi::Cqe cqe,
                     std::span<const std::uint8_t> payload = {});

  QpEnvironment& env_;
  PayloadWriter& writer_;
  CompletionPath& completions_;
  Replies& replies_;
  AtomicUnit& atomics_;
  QpErrors& errors_;
  Count duplicates_{env_.scope, "roce.duplicates"};
  Count out_of_sequence_{env_.scope, "roce.out_of_sequence"};
  Count datagrams_dropped_{env_.scope, "roce.datagrams_dropped"};
};

}  // namespace pvrdma
