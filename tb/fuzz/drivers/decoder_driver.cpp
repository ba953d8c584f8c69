#include <algorithm>
#include <stdexcept>
#include <vector>

#include "model/roce/packet.h"
#include "model/roce/wire_format.h"
#include "tb/fuzz/drivers/drivers.h"

namespace pvrdma::fuzz {
namespace {

std::vector<std::uint8_t> encoded(const roce::Packet& packet) {
  const roce::Encapsulation kind = packet.route.encapsulation;
  std::vector<std::uint8_t> frame(
      roce::frame_size(kind, packet.headers.opcode, packet.payload.size()));
  roce::encode_headers(packet.route, packet.headers, packet.payload.size(), frame);
  std::ranges::copy(packet.payload, &frame[roce::payload_offset(kind, packet.headers.opcode)]);
  roce::seal(kind, frame);
  return frame;
}

bool decodes_and_survives_encoding(std::span<const std::uint8_t> frame) {
  roce::Packet first;
  if (roce::decode(frame, first) != roce::DecodeError::none) return false;
  const std::vector<std::uint8_t> again = encoded(first);
  roce::Packet second;
  if (roce::decode(again, second) != roce::DecodeError::none || encoded(second) != again ||
      !std::ranges::equal(first.payload, second.payload)) {
    throw std::logic_error("a decoded frame changed when it was encoded again");
  }
  return true;
}

}  // namespace

bool drive_decoder(std::span<const std::uint8_t> input) {
  const bool as_it_is = decodes_and_survives_encoding(input);
  if (input.size() <= roce::kBthSize) return as_it_is;

  // A fuzzer cannot guess an ICRC, so give the input right outer headers, from the BTH on.
  const auto kind = static_cast<roce::Encapsulation>(input.front() % 3);
  const std::span<const std::uint8_t> transport = input.subspan(1);
  std::vector<std::uint8_t> frame = encoded({.route = {.encapsulation = kind},
                                             .headers = {.opcode = roce::Opcode::send_only},
                                             .payload = transport.subspan(roce::kBthSize)});
  std::ranges::copy(transport, &frame[roce::kEthernetHeaderSize + roce::network_size(kind)]);
  roce::seal(kind, frame);
  return decodes_and_survives_encoding(frame) || as_it_is;
}

}  // namespace pvrdma::fuzz
