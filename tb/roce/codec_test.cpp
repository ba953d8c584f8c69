#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <set>
#include <string>

#include "model/roce/packet.h"
#include "tb/roce/encoded.h"
#include "tb/roce/wireshark.h"

namespace pvrdma::roce {
namespace {

constexpr std::array kEncapsulations{Encapsulation::v1, Encapsulation::ipv4, Encapsulation::ipv6};

Bytes sample(Encapsulation kind, Opcode opcode, std::size_t payload_size) {
  const Bytes payload(payload_size, 0x5A);
  Packet packet{
      .route = {.encapsulation = kind,
                .source_mac = {2, 0, 0, 0, 0, 1},
                .destination_mac = {2, 0, 0, 0, 0, 2},
                .source = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 0, 0, 1},
                .destination = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 0, 0, 2},
                .source_port = 0xC001},
      .headers = {.opcode = opcode, .dest_qpn = 0x123456, .psn = Psn(0xABCDEF), .source_qpn = 7},
      .payload = payload};
  return encoded(packet);
}

DecodeError error_of(const Bytes& frame) {
  Packet packet;
  return decode(frame, packet);
}

TEST(Codec, OverheadIsThatOfTheStandard) {
  constexpr std::size_t kFcsPreambleAndGap = 24;
  EXPECT_EQ(frame_size(Encapsulation::ipv4, Opcode::send_only, 0) + kFcsPreambleAndGap, 82U);
  EXPECT_EQ(frame_size(Encapsulation::ipv6, Opcode::send_only, 0) + kFcsPreambleAndGap, 102U);
  EXPECT_EQ(frame_size(Encapsulation::v1, Opcode::send_only, 0) + kFcsPreambleAndGap, 94U);
}

TEST(Codec, EveryTruncationIsRefusedAndEthernetPaddingIsNot) {
  for (const Encapsulation kind : kEncapsulations) {
    Bytes frame = sample(kind, Opcode::write_only_imm, 5);
    for (auto end = frame.begin(); end != frame.end(); ++end) {
      EXPECT_EQ(error_of({frame.begin(), end}), DecodeError::truncated);
    }
    frame.resize(frame.size() + 7);
    Packet packet;
    EXPECT_EQ(decode(frame, packet), DecodeError::none);
    EXPECT_EQ(packet.payload.size(), 5U);
  }
}

TEST(Codec, OnlyWhatARouterMayChangeEscapesTheChecks) {
  const auto unprotected = [](Encapsulation kind) {
    const Bytes frame = sample(kind, Opcode::send_only, 300);
    std::set<std::size_t> offsets;
    for (std::size_t bit = 8 * kEthernetHeaderSize; bit < 8 * frame.size(); ++bit) {
      Bytes changed = frame;
      changed[bit / 8] ^= 1 << bit % 8;
      if (error_of(changed) == DecodeError::none) offsets.insert(bit / 8 - kEthernetHeaderSize);
    }
    return offsets;
  };
  // Traffic class, flow label and hop limit; the UDP checksum; the BTH's congestion bits. IPv4's
  // own checksum covers the first three.
  EXPECT_EQ(unprotected(Encapsulation::v1), (std::set<std::size_t>{0, 1, 2, 3, 7, 44}));
  EXPECT_EQ(unprotected(Encapsulation::ipv6), (std::set<std::size_t>{0, 1, 2, 3, 7, 46, 47, 52}));
  EXPECT_EQ(unprotected(Encapsulation::ipv4), (std::set<std::size_t>{26, 27, 32}));
}

TEST(Codec, MalformedFramesWithARightIcrcNameTheirFault) {
  constexpr std::size_t kUdp = 14 + 40;
  constexpr std::size_t kBth = kUdp + 8;
  const auto with = [](std::size_t offset, std::uint8_t value) {
    Bytes frame = sample(Encapsulation::ipv6, Opcode::send_only, 0);
    frame[offset] = value;
    seal(Encapsulation::ipv6, frame);
    return error_of(frame);
  };
  EXPECT_EQ(with(13, 0), DecodeError::not_roce);
  EXPECT_EQ(with(14, 0x40), DecodeError::bad_ip_header);
  EXPECT_EQ(with(kUdp + 3, 0), DecodeError::not_roce);
  EXPECT_EQ(with(kUdp + 5, 20), DecodeError::bad_length);
  EXPECT_EQ(with(kBth + 1, 0x01), DecodeError::bad_version);
  EXPECT_EQ(with(kBth + 1, 0x30), DecodeError::bad_length) << "a pad with no payload";
  EXPECT_EQ(with(kBth, 0x0A), DecodeError::bad_length) << "a WRITE with no RETH";
}

TEST(Codec, WiresharkReadsEveryOpcodeInEveryEncapsulation) {
  Wireshark wireshark;
  std::string expected;
  for (const Encapsulation kind : kEncapsulations) {
    for (unsigned code = 0; code < kOpcodes.size(); ++code) {
      if (kOpcodes[code].family == Family::unknown) continue;
      const std::size_t size = kOpcodes[code].has(OpcodeInfo::kPayload) ? 253 : 0;
      wireshark.capture.on_frame(sample(kind, static_cast<Opcode>(code), size), 0);
      expected += fmt::format("{},0x123456,{},{},\n", code, 0xABCDEF, size == 0 ? 0 : 3);
    }
  }
  EXPECT_EQ(wireshark.fields({"infiniband.bth.opcode", "infiniband.bth.destqp",
                              "infiniband.bth.psn", "infiniband.bth.padcnt", "_ws.malformed"}),
            expected);
}

}  // namespace
}  // namespace pvrdma::roce
