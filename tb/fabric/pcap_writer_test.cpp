#include "sim/report/pcap_writer.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

TEST(PcapWriter, WritesFramesInOrderWithNanosecondTimestamps) {
  const std::string path = testing::TempDir() + "fabric_" + std::to_string(getpid()) + ".pcap";
  TestNetwork net(2, {.loss = 1});
  PcapWriter writer(path);
  net.monitor.subscribe(writer, Monitor::kFrames);
  net[0].lead = 777 * kNanosecond;
  sc_core::sc_start(2, sc_core::SC_SEC);
  net[0].send(1, 70);
  net[1].send(0, 60);
  sc_core::sc_start();
  writer.close();

  std::ifstream file(path, std::ios::binary);
  const std::vector<std::uint8_t> bytes{std::istreambuf_iterator<char>(file), {}};
  std::filesystem::remove(path);
  ASSERT_EQ(bytes.size(), 24U + 16 + 60 + 16 + 70);
  const auto words = [&bytes](std::size_t at) {
    std::array<std::uint32_t, 4> four{};
    std::memcpy(four.data(), &bytes[at], sizeof four);
    return four;
  };
  EXPECT_EQ(words(0)[0], 0xa1b23c4dU);
  EXPECT_THAT(words(24), testing::ElementsAre(2, 0, 60, 60));
  EXPECT_THAT(words(100), testing::ElementsAre(2, 777, 70, 70));
  EXPECT_EQ(std::vector(bytes.begin() + 116, bytes.end()), net[0].sent[0]);
}

TEST(PcapWriter, FailedWriteNamesTheFile) {
  const auto names = [](const char* text) {
    return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text));
  };
  PcapWriter writer("/dev/full");
  writer.on_frame(std::vector<std::uint8_t>(9000), 0);
  EXPECT_THAT([&writer] { writer.close(); }, names("'/dev/full': No space"));
  EXPECT_THAT([] { PcapWriter("/no/such/folder/x"); }, names("/no/such/folder/x"));
}

}  // namespace
}  // namespace pvrdma::sim
