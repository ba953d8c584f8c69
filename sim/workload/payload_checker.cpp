#include "sim/workload/payload_checker.h"

#include <fmt/format.h>

#include <algorithm>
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

std::uint32_t source_node(const Channel& channel) {
  return channel.fetches() ? channel.dst : channel.src;
}

std::uint32_t sink_node(const Channel& channel) {
  return channel.fetches() ? channel.src : channel.dst;
}

bool comes_in_cqes(Testbed& testbed, const Channel& channel) {
  return channel.verb == Verb::send && !channel.is_datagram() &&
         testbed.domain(channel.dst).driver().offers(abi::kOptionRecvInCqe);
}

}  // namespace

PayloadChecker::PayloadChecker(Testbed& testbed, const Channel& channel, Tally& tally,
                               Landed landed)
    : testbed_(testbed),
      channel_(channel),
      tally_(tally),
      landed_(std::move(landed)),
      layout_(channel),
      header_size_(channel.is_datagram() ? abi::kGrhSize : 0),
      receive_size_(static_cast<std::uint32_t>(channel.max_size()) + header_size_),
      copied_up_to_(comes_in_cqes(testbed, channel) ? abi::kMaxRecvInCqe : 0),
      compares_(testbed.system().params().moves_payload() || channel.is_atomic()),
      source_(testbed.domain(source_node(channel)), layout_.source_size(), channel),
      sink_(testbed.domain(sink_node(channel)), layout_.sink_size(), channel),
      places_(channel.fetches()),
      cursors_(channel.qps) {
  if (!channel.is_atomic()) source_.buffer().tile(pattern());
  testbed.system().host(sink_node(channel)).machine().memory.share(pattern());
  sink_.buffer().forget_dma_writes();
  sink_.buffer().watch([this](std::uint64_t offset, auto bytes) { on_write(offset, bytes); });
}

// Unless it is drawn, the operand of an atomic has the offset of the slot that its old value
// returns to.
std::uint64_t PayloadChecker::source_offset(const Message& message) const {
  if (layout_.places() != 0) return layout_.offset_of(message.place);
  return channel_.is_atomic() ? layout_.sink_offset(message.qp, message.sequence)
                              : layout_.source_offset(message.qp, message.sequence);
}

void PayloadChecker::prepare(const Message& message, SendRequest& request) const {
  const std::uint64_t source = source_offset(message);
  const std::uint64_t sink =
      layout_.shares_sink() ? source : layout_.sink_offset(message.qp, message.sequence);
  request.opcode = kVerbOpcodes[static_cast<std::size_t>(channel_.verb)];
  if (channel_.fetches()) {
    request.sges = sink_.sge(sink, message.size);
    request.remote_address = source_.buffer().address(source);
    request.rkey = source_.rkey(source);
  } else {
    request.sges = source_.sge(source, message.size);
    request.remote_address = sink_.buffer().address(sink);
    request.rkey = sink_.rkey(sink);
  }
  // Both atomics count up, so each returns how many came before it. On a shared word a swap
  // cannot know that, so it puts zero for zero.
  if (channel_.verb == Verb::fetch_add) request.compare_add = 1;
  if (channel_.verb == Verb::compare_swap && layout_.places() == 0) {
    request.compare_add = layout_.earlier_uses(message.sequence);
    request.swap = request.compare_add + 1;
  }
}

void PayloadChecker::expect(const Message& message) {
  Cursor& cursor = cursors_[message.qp];
  // Datagrams take the receives in the order of their arrival, which need not be their own.
  const std::uint32_t position = cursor.expected++;
  const Expected expected{message, position, source_offset(message),
                          layout_.sink_offset(message.qp, position)};
  if (layout_.shares_sink()) {
    if (message.size == 0) return;
    places_.expect(message.place, message.size);
    if (channel_.fetches()) cursor.landing.push(expected);
    ++awaited_;
    return;
  }
  if (layout_.places() != 0 && channel_.verb == Verb::fetch_add) counts_.expect(message.place);
  if (header_size_ + message.size > copied_up_to_) cursor.landing.push(expected);
  if (channel_.verb == Verb::send) cursor.unreceived.push(expected);
  if (channel_.verb == Verb::send || message.size != 0) ++awaited_;
}

void PayloadChecker::on_write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  if (layout_.shares_sink()) return on_shared_write(offset, bytes);
  const std::uint32_t qp = layout_.qp_of_sink(offset);
  if (qp >= cursors_.size() || cursors_[qp].landing.empty()) {
    report_wrong(qp, 0, fmt::format("{} bytes landed at offset {} unasked", bytes.size(), offset));
    return;
  }
  Cursor& cursor = cursors_[qp];
  const Expected expected = cursor.landing.front();
  const std::uint32_t left = header_size_ + expected.message.size - cursor.landed;
  if (offset != expected.sink + cursor.landed || bytes.size() > left) {
    report_wrong(qp, expected.message.sequence,
                 fmt::format("{} bytes landed at offset {}, but the next {} belong at {}",
                             bytes.size(), offset, left, expected.sink + cursor.landed));
    return;
  }
  if (cursor.landed >= header_size_) verify(expected, cursor.landed - header_size_, bytes);
  cursor.landed += static_cast<std::uint32_t>(bytes.size());
  partial_bytes_ += bytes.size();
  if (bytes.size() != left) return;

  partial_bytes_ -= std::exchange(cursor.landed, 0);
  cursor.landing.drop_front();
  if (channel_.verb != Verb::send) --awaited_;
  if (channel_.verb == Verb::write) landed_(expected.message);
}

void PayloadChecker::on_shared_write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  const auto fail = [&](const std::string& what) {
    testbed_.runner().fail(
        "wrong_data", fmt::format("{}, at offset {} of node {}'s working set: {}", channel_.name,
                                  offset, sink_node(channel_), what));
  };
  const std::uint64_t place = layout_.slot_at(offset);
  const std::uint64_t position = offset - layout_.offset_of(place);
  if (!places_.is_owed(place, bytes.size()) || position + bytes.size() > receive_size_)
    return fail(fmt::format("{} bytes landed unasked", bytes.size()));
  if (compares_) {
    if (const auto difference = compare_payload(bytes, pattern_at(offset, bytes.size()), position))
      return fail(*difference);
    // The warm-up has ended before the first measured request.
    if (tally_.issued != 0) tally_.verified_bytes += bytes.size();
  }
  tally_.landed_bytes += bytes.size();
  awaited_ -= places_.land(place, bytes.size());
  if (awaited_ == 0 && channel_.verb == Verb::write) landed_({});
}

std::uint64_t PayloadChecker::old_value(const Message& message,
                                        std::span<const std::uint8_t> bytes) {
  if (layout_.places() == 0) return layout_.earlier_uses(message.sequence);
  if (channel_.verb == Verb::compare_swap) return 0;
  const auto found = abi::load<std::uint64_t>(bytes);
  if (!counts_.take(message.place, found)) {
    report_wrong(message.qp, message.sequence,
                 fmt::format("it returned {}, which is repeated or beyond the count", found));
  }
  return found;
}

void PayloadChecker::verify(const Expected& expected, std::uint32_t position,
                            std::span<const std::uint8_t> bytes) {
  const Message& message = expected.message;
  const std::uint64_t found = channel_.is_atomic() ? old_value(message, bytes) : 0;
  const auto sent = channel_.is_atomic() ? abi::bytes_of(found).subspan(position, bytes.size())
                                         : pattern_at(expected.source + position, bytes.size());
  if (const auto difference = compares_ ? compare_payload(bytes, sent, position) : std::nullopt) {
    return report_wrong(message.qp, message.sequence, *difference);
  }
  if (message.duplicate) return;
  tally_.landed_bytes += bytes.size();
  if (message.measured) {
    if (compares_) tally_.verified_bytes += bytes.size();
  } else if (tally_.issued != 0) {
    tally_.carried_bytes += bytes.size();
    if (position + bytes.size() == message.size) ++tally_.carried;
  }
}

void PayloadChecker::require_landed(std::uint32_t qp, std::uint32_t position) const {
  const Fifo<Expected>& landing = cursors_[qp].landing;
  if (!landing.empty() && static_cast<std::int32_t>(position - landing.front().position) >= 0) {
    report_wrong(qp, landing.front().message.sequence,
                 "its completion came before all of its data");
  }
}

void PayloadChecker::complete(std::uint32_t qp, std::uint32_t sequence) {
  if (!channel_.fetches()) return;
  Fifo<Expected>& landing = cursors_[qp].landing;
  while (layout_.shares_sink() && !landing.empty() &&
         static_cast<std::int32_t>(sequence - landing.front().position) >= 0 &&
         places_.claim(landing.front().message.place, landing.front().message.size)) {
    landing.drop_front();
  }
  require_landed(qp, sequence);
}

std::optional<Message> PayloadChecker::receive(std::uint32_t qp, std::uint32_t count,
                                               const abi::Cqe& cqe) {
  Fifo<Expected>& unreceived = cursors_[qp].unreceived;
  if (unreceived.empty() || header_size_ + unreceived.front().message.size != cqe.byte_len) {
    report_wrong(qp, count,
                 fmt::format("{} bytes were received, which were not sent", cqe.byte_len));
    return std::nullopt;
  }
  const Expected expected = unreceived.pop();
  require_landed(qp, expected.position);
  if (cqe.byte_len <= copied_up_to_) {
    const auto copy =
        sink_.buffer().load<std::array<std::uint8_t, abi::kMaxRecvInCqe>>(expected.sink);
    verify(expected, 0, std::span(copy).first(cqe.byte_len));
  }
  --awaited_;
  return expected.message;
}

void PayloadChecker::report_wrong(std::uint32_t qp, std::uint32_t sequence,
                                  const std::string& what) const {
  testbed_.runner().fail(
      "wrong_data", fmt::format("{}, message {} of QP {} from node {} to {}: {}", channel_.name,
                                sequence, qp, channel_.src, channel_.dst, what));
}

}  // namespace pvrdma::sim
