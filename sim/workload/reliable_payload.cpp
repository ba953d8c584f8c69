#include "sim/workload/reliable_payload.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/options.h"
#include "sim/workload/pattern.h"

namespace pvrdma::sim {
namespace {

/// In the order of Verb.
constexpr std::array kVerbOpcodes{abi::WrOpcode::send, abi::WrOpcode::rdma_write,
                                  abi::WrOpcode::rdma_read, abi::WrOpcode::atomic_fetch_and_add,
                                  abi::WrOpcode::atomic_cmp_and_swp};

}  // namespace

ReliablePayload::ReliablePayload(Testbed& testbed, const Channel& channel, Tally& tally,
                                 Landed landed)
    : Payload(testbed, channel, tally),
      landed_(std::move(landed)),
      copied_up_to_(channel.verb == Verb::send &&
                            testbed.domain(channel.dst).driver().offers(abi::kOptionRecvInCqe)
                        ? abi::kMaxRecvInCqe
                        : 0),
      cursors_(channel.qps) {
  if (!channel.is_atomic()) source_.tile(pattern());
  testbed.system()
      .host(channel.fetches() ? channel.src : channel.dst)
      .machine()
      .memory.share(pattern());
  sink_.watch([this](std::uint64_t offset, auto bytes) { on_write(offset, bytes); });
}

void ReliablePayload::prepare(const Message& message, SendRequest& request) {
  const std::uint64_t sink = layout_.sink_offset(message.qp, message.sequence);
  const std::uint64_t source =
      channel_.is_atomic() ? sink : layout_.source_offset(message.qp, message.sequence);
  request.opcode = kVerbOpcodes[static_cast<std::size_t>(channel_.verb)];
  if (channel_.fetches()) {
    request.sges = sink_region_.sge(sink, message.size);
    request.remote_address = source_region_.address(source);
    request.rkey = source_region_.rkey();
  } else {
    request.sges = source_region_.sge(source, message.size);
    request.remote_address = sink_region_.address(sink);
    request.rkey = sink_region_.rkey();
  }
  // Both atomics count up, so each returns how many came before it.
  if (channel_.verb == Verb::fetch_add) request.compare_add = 1;
  if (channel_.verb == Verb::compare_swap) {
    request.compare_add = layout_.earlier_uses(message.sequence);
    request.swap = request.compare_add + 1;
  }

  const Expected expected{message, static_cast<std::uint32_t>(source),
                          static_cast<std::uint32_t>(sink)};
  Cursor& cursor = cursors_[message.qp];
  if (message.size > copied_up_to_) cursor.landing.push(expected);
  if (channel_.verb == Verb::send) cursor.unreceived.push(expected);
  if (channel_.verb == Verb::send || message.size != 0) ++awaited_;
}

void ReliablePayload::on_write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  const std::uint32_t qp = layout_.qp_of_sink(offset);
  if (qp >= cursors_.size() || cursors_[qp].landing.empty()) {
    report_wrong(qp, 0, fmt::format("{} bytes landed at offset {} unasked", bytes.size(), offset));
    return;
  }
  Cursor& cursor = cursors_[qp];
  const Expected expected = cursor.landing.front();
  const std::uint32_t left = expected.message.size - cursor.landed;
  if (offset != expected.sink + cursor.landed || bytes.size() > left) {
    report_wrong(qp, expected.message.sequence,
                 fmt::format("{} bytes landed at offset {}, but the next {} belong at {}",
                             bytes.size(), offset, left, expected.sink + cursor.landed));
    return;
  }
  verify(expected, cursor.landed, bytes);
  cursor.landed += static_cast<std::uint32_t>(bytes.size());
  if (bytes.size() != left) return;

  cursor.landed = 0;
  cursor.landing.drop_front();
  if (channel_.verb != Verb::send) --awaited_;
  if (channel_.verb == Verb::write) landed_(expected.message);
}

void ReliablePayload::verify(const Expected& expected, std::uint32_t position,
                             std::span<const std::uint8_t> bytes) {
  const Message& message = expected.message;
  const std::uint64_t old_value = channel_.is_atomic() ? layout_.earlier_uses(message.sequence) : 0;
  const auto sent = channel_.is_atomic() ? abi::bytes_of(old_value).subspan(position, bytes.size())
                                         : pattern_at(expected.source + position, bytes.size());
  if (const auto difference = compare_payload(bytes, sent, position)) {
    report_wrong(message.qp, message.sequence, *difference);
  } else if (message.measured) {
    tally_.verified_bytes += bytes.size();
  }
}

void ReliablePayload::require_landed(std::uint32_t qp, std::uint32_t sequence) const {
  const Fifo<Expected>& landing = cursors_[qp].landing;
  if (landing.empty()) return;
  const std::uint32_t oldest = landing.front().message.sequence;
  if (static_cast<std::int32_t>(sequence - oldest) >= 0) {
    report_wrong(qp, oldest, "its completion came before all of its data");
  }
}

void ReliablePayload::complete(std::uint32_t qp, std::uint32_t sequence) {
  if (channel_.fetches()) require_landed(qp, sequence);
}

std::optional<Message> ReliablePayload::receive(std::uint32_t qp, std::uint32_t count,
                                                const abi::Cqe& cqe) {
  Fifo<Expected>& unreceived = cursors_[qp].unreceived;
  if (unreceived.empty() || unreceived.front().message.size != cqe.byte_len) {
    report_wrong(qp, count,
                 fmt::format("{} bytes were received, which were not sent", cqe.byte_len));
    return std::nullopt;
  }
  const Expected expected = unreceived.pop();
  require_landed(qp, expected.message.sequence);
  if (cqe.byte_len <= copied_up_to_) {
    const auto copy = sink_.load<std::array<std::uint8_t, abi::kMaxRecvInCqe>>(expected.sink);
    verify(expected, 0, std::span(copy).first(cqe.byte_len));
  }
  --awaited_;
  return expected.message;
}

}  // namespace pvrdma::sim
