#include "waves/wave_writer.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "model/core/input_error.h"
#include "model/core/scope.h"
#include "tb/cli/program.h"
#include "tb/waves/wave_dump.h"

namespace pvrdma::waves {
namespace {

using Changes = WaveDump::Changes;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Waves : public testing::Test {
 protected:
  WaveWriter& start(WaveOptions options, TraceParams params = {}) {
    if (options.path.empty()) options.path = "w.vcd";
    writer_.emplace(monitor_, options, params).start();
    return *writer_;
  }
  /// The value is the time in nanoseconds.
  void count_to(std::uint64_t last) {
    for (std::uint64_t i = 1; i <= last; ++i) {
      writer_->advance(i * kNanosecond);
      count_.set(i, i * kNanosecond);
    }
  }
  static Changes counts(const std::string& text = sim::load("w.vcd")) {
    return WaveDump(text).changes.at("node.0.dma.count");
  }

  sim::Scratch scratch_;
  Monitor monitor_;
  Signal count_ = Scope(monitor_, "node.0").signal("dma.count", 16);
  Signal busy_ = Scope(monitor_, "node.10").signal("qp.busy", 1);
  std::optional<WaveWriter> writer_;
};

TEST_F(Waves, ChangesDatedAheadComeOutInOrder) {
  WaveWriter& writer = start({});
  count_.add(-3, 900);
  count_.set(7, 500);
  writer.advance(600);
  count_.add(1, 600);
  count_.set(9, 950);
  count_.set(5, 950);
  EXPECT_EQ(writer.finish(), "");
  EXPECT_EQ(counts(), (Changes{{0, 0}, {500, 7}, {600, 8}, {900, 5}}));
}

TEST_F(Waves, OverlappingSpansEndWithTheLast) {
  start({});
  count_.span(1, 1000, 9000);
  count_.span(2, 3000, 4000);
  writer_->finish();
  EXPECT_EQ(counts(), (Changes{{0, 0}, {1000, 1}, {3000, 2}, {9000, 0}}));
}

TEST_F(Waves, AWindowStartsWithTheValuesOfItsTime) {
  start({.from = 2500, .to = 4000});
  count_to(9);
  writer_->finish();
  EXPECT_EQ(counts(), (Changes{{2500, 2}, {3000, 3}, {4000, 4}}));
}

TEST_F(Waves, AWindowAfterTheRunIsWarnedOf) {
  start({.from = kSecond});
  count_to(9);
  EXPECT_THAT(writer_->finish(), HasSubstr("nothing changed"));
}

TEST_F(Waves, TheLastStretchEndsAtTheFailure) {
  start({.last = 2 * kNanosecond});
  count_to(50);
  count_.set(99, 70 * kNanosecond);
  monitor_.fail({"mismatch", "", 50 * kNanosecond});
  writer_->finish();
  EXPECT_EQ(counts(), (Changes{{48000, 48}, {49000, 49}, {50000, 50}}));
}

TEST_F(Waves, TheSizeLimitEndsTheFileWithAWarning) {
  start({}, {.max_size = 1 << 16});
  count_to(20000);
  EXPECT_THAT(writer_->finish(), HasSubstr("trace.max_size (64KiB)"));
  EXPECT_THAT(std::filesystem::file_size("w.vcd"),
              testing::AllOf(testing::Le(65536U), testing::Gt(65000U)));
  EXPECT_EQ(counts().back().first, counts().back().second * kNanosecond);
}

TEST_F(Waves, TheSizeLimitKeepsTheEndOfTheLastStretch) {
  start({.last = kSecond}, {.max_size = 1 << 16});
  count_to(20000);
  EXPECT_THAT(writer_->finish(), HasSubstr("trace.max_size"));
  EXPECT_LE(std::filesystem::file_size("w.vcd"), 65536U);
  EXPECT_EQ(counts().back().second, 20000U);
}

TEST_F(Waves, ItIsStreamed) {
  start({});
  count_to(20000);
  EXPECT_GT(std::filesystem::file_size("w.vcd"), 300'000U);
}

TEST_F(Waves, AScopeIsWholePartsOfAName) {
  start({.scopes = {"node.10"}}).finish();
  EXPECT_THAT(WaveDump(sim::load("w.vcd")).widths,
              testing::ElementsAre(testing::Key("node.10.qp.busy")));
  EXPECT_THAT(sim::load("w.gtkw"), HasSubstr("node.10.qp.busy"));
  EXPECT_THAT([this] { start({.path = "x.vcd", .scopes = {"node.1"}}); },
              ThrowsMessage<InputError>(HasSubstr("did you mean 'node.")));
  EXPECT_FALSE(std::filesystem::exists("x.vcd"));
}

TEST_F(Waves, FstHoldsTheSameChanges) {
  start({.path = "w.fst"});
  count_to(3);
  writer_->finish();
  EXPECT_EQ(counts(sim::shell("fst2vcd w.fst").out),
            (Changes{{0, 0}, {1000, 1}, {2000, 2}, {3000, 3}}));
}

TEST_F(Waves, AFailedWriteNamesTheFile) {
  std::filesystem::create_symlink("/dev/full", "full.fst");
  for (const char* path : {"/dev/full", "full.fst"}) {
    start({.path = path});
    count_to(10000);
    EXPECT_THAT([this] { writer_->finish(); },
                ThrowsMessage<std::runtime_error>(HasSubstr(path + std::string("': No space"))));
  }
}

}  // namespace
}  // namespace pvrdma::waves
