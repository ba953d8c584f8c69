#include "sim/workload/datagram_payload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/abi/bytes.h"
#include "sim/workload/pattern.h"

namespace pvrdma::sim {
namespace {

/// A datagram is given up when this many later ones have been sent, which bounds the memory.
constexpr std::size_t kMostAwaited = 1 << 17;

/// The number nearest to `near` that starts with these bytes, which may be too few to hold it.
std::uint32_t sequence_in(std::span<const std::uint8_t> bytes, std::uint32_t near) {
  const unsigned missing_bits =
      32 - 8 * static_cast<unsigned>(std::min<std::size_t>(bytes.size(), 4));
  const auto distance =
      static_cast<std::int32_t>((abi::load<std::uint32_t>(bytes) - near) << missing_bits);
  return near + static_cast<std::uint32_t>(distance >> missing_bits);
}

}  // namespace

DatagramPayload::DatagramPayload(Testbed& testbed, const Channel& channel, Tally& tally,
                                 Endpoint& from, Endpoint& to, Lost lost)
    : Payload(testbed, channel, tally), lost_(std::move(lost)), tracks_(channel.qps) {
  for (std::uint32_t qp = 0; qp < channel.qps; ++qp) {
    tracks_[qp].route = from.qp(qp).route_to(to.qp(qp).address());
  }
}

std::span<const std::uint8_t> DatagramPayload::compose(const Message& message) {
  const auto body = pattern_at((std::uint64_t{message.qp} + message.sequence) * 64, message.size);
  composed_.assign(body.begin(), body.end());
  std::memcpy(composed_.data(), &message.sequence, std::min<std::size_t>(message.size, 4));
  return composed_;
}

void DatagramPayload::prepare(const Message& message, SendRequest& request) {
  Track& track = tracks_[message.qp];
  const std::uint64_t offset = layout_.source_offset(message.qp, message.sequence);
  source_.write(offset, compose(message));
  request.opcode = abi::WrOpcode::send;
  request.sges = source_region_.sge(offset, message.size);
  request.to = &track.route;

  if (track.sent.size() == kMostAwaited) drop_oldest(track);
  if (track.sent.empty()) track.newest = message.sequence;
  track.sent.push({message});
  ++awaited_;
}

std::optional<Message> DatagramPayload::receive(std::uint32_t qp, std::uint32_t count,
                                                const abi::Cqe& cqe) {
  if (cqe.byte_len <= abi::kGrhSize || cqe.byte_len > receive_size_) {
    report_wrong(qp, count, fmt::format("a receive has {} bytes with its header", cqe.byte_len));
    return std::nullopt;
  }
  received_.resize(cqe.byte_len - abi::kGrhSize);
  testbed_.system()
      .host(channel_.dst)
      .machine()
      .memory.read(receive_buffer(qp, count).addr + abi::kGrhSize, received_);

  Track& track = tracks_[qp];
  const auto size = static_cast<std::uint32_t>(received_.size());
  const std::uint32_t sequence = sequence_in(received_, track.newest);
  if (const auto difference = compare_payload(received_, compose({qp, sequence, size}), 0)) {
    report_wrong(qp, sequence, *difference);
    return std::nullopt;
  }
  if (track.sent.empty()) return std::nullopt;
  const std::uint32_t index = sequence - track.sent.front().message.sequence;
  if (index >= track.sent.size() || track.sent[index].arrived) return std::nullopt;

  const Message message = track.sent[index].message;
  if (message.size != size) {
    report_wrong(qp, sequence, fmt::format("{} bytes came, but {} were sent", size, message.size));
    return std::nullopt;
  }
  track.sent[index].arrived = true;
  track.newest = std::max(track.newest, sequence);
  --awaited_;
  if (message.measured) tally_.verified_bytes += size;
  while (!track.sent.empty() && track.sent.front().arrived) track.sent.drop_front();
  return message;
}

void DatagramPayload::drop_oldest(Track& track) {
  const Sent oldest = track.sent.pop();
  if (oldest.arrived) return;
  --awaited_;
  lost_(oldest.message);
}

void DatagramPayload::give_up() {
  for (Track& track : tracks_) {
    while (!track.sent.empty()) drop_oldest(track);
  }
}

}  // namespace pvrdma::sim
