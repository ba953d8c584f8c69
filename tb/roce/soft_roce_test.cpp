// soft-roce.pcap was captured between two Linux 6.1 guests that ran Soft-RoCE, at MTU 1024.

#include <gtest/gtest.h>
#include <pcap/pcap.h>

#include <array>
#include <cstdint>
#include <vector>

#include "model/roce/packet.h"
#include "model/roce/syndrome.h"
#include "tb/roce/encoded.h"

namespace pvrdma::roce {
namespace {

class SoftRoce : public testing::Test {
 protected:
  void SetUp() override {
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap_t* capture = pcap_open_offline(PVRDMA_SOURCE_DIR "/tb/roce/soft-roce.pcap", error.data());
    ASSERT_NE(capture, nullptr) << error.data();
    pcap_pkthdr* header = nullptr;
    const std::uint8_t* bytes = nullptr;
    while (pcap_next_ex(capture, &header, &bytes) == 1) {
      frames.emplace_back(bytes, bytes + header->caplen);
    }
    pcap_close(capture);
    ASSERT_EQ(frames.size(), 61U);
  }

  /// Frames count from 1, as in Wireshark.
  Packet packet(std::size_t number) const {
    Packet decoded;
    EXPECT_EQ(decode(frames.at(number - 1), decoded), DecodeError::none) << "frame " << number;
    return decoded;
  }

  std::vector<Bytes> frames;
};

TEST_F(SoftRoce, EveryRcAndUdFrameEncodesAgainByteForByte) {
  for (std::size_t number = 1; number <= frames.size(); ++number) {
    const Packet decoded = packet(number);
    const bool unreliable_connection = number >= 41 && number <= 44;
    ASSERT_EQ(info_of(decoded.headers.opcode).family == Family::unknown, unreliable_connection);
    if (!unreliable_connection) {
      EXPECT_EQ(encoded(decoded), frames[number - 1]) << "frame " << number;
    }
  }
}

// A mistake that the decoder and the encoder share would survive the test above.
TEST_F(SoftRoce, FieldsAreThoseThatWiresharkShows) {
  const Packet write = packet(15);
  EXPECT_EQ(write.route.source, (Gid{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 10, 77, 0, 2}));
  EXPECT_EQ(write.headers.opcode, Opcode::write_only_imm);
  EXPECT_EQ(write.headers.psn, Psn(265));
  EXPECT_EQ(write.headers.dest_qpn, 0x11U);
  EXPECT_EQ(write.headers.address, 0x563361b0e000U);
  EXPECT_EQ(write.headers.rkey, 0x226U);
  EXPECT_EQ(write.headers.length, 16U);
  EXPECT_EQ(write.headers.immediate, 0x44332211U) << "11 22 33 44, as it lies in memory";
  EXPECT_EQ(write.payload.size(), 16U);

  EXPECT_EQ(packet(23).headers.opcode, Opcode::fetch_add);
  EXPECT_EQ(packet(23).headers.swap_or_add, 1U);
  EXPECT_EQ(packet(24).headers.swap_or_add, 506097522914230528U);
  EXPECT_EQ(packet(25).headers.swap_or_add, 42U);
  EXPECT_EQ(packet(25).headers.compare, 506097522914230529U);
  EXPECT_EQ(packet(28).headers.syndrome, kRnrNak | 26);
  EXPECT_EQ(packet(36).headers.syndrome, kRemoteAccessNak);
  EXPECT_EQ(packet(36).headers.msn, Psn(11));
  EXPECT_EQ(packet(37).headers.qkey, 0x11111111U);
  EXPECT_EQ(packet(37).headers.source_qpn, 0x12U);
  EXPECT_EQ(packet(20).payload.size() + packet(21).payload.size() + packet(22).payload.size(),
            2500U);
}

}  // namespace
}  // namespace pvrdma::roce
