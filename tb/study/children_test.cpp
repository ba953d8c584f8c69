#include "sim/study/children.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

using Status = ChildResult::Status;

TEST(Children, EachEndsInItsOwnWayAndTheRestGoOn) {
  const std::vector<std::function<std::string()>> works{
      []() -> std::string { throw InputError("bad"); },
      []() -> std::string { throw std::runtime_error("broken"); },
      [] { return std::to_string(std::raise(SIGKILL)); },
      [] {
        while (getppid() != 0) continue;
        return std::string();
      },
      [] {
        std::string ballast(std::size_t{160} << 20, 'x');
        pause();
        return ballast;
      },
      [] { return std::string(1 << 20, 'y'); },
  };
  std::map<std::size_t, ChildResult> results;
  run_in_children(
      works.size(), {.parallel = 3, .cpu_time = kSecond, .memory = 128 << 20},
      [&works](std::size_t i) { return works[i](); },
      [&results](std::size_t i, const ChildResult& result) { results[i] = result; });
  EXPECT_THAT(results.at(0), ::testing::FieldsAre(Status::bad_input, "bad"));
  EXPECT_THAT(results.at(1), ::testing::FieldsAre(Status::error, "broken"));
  EXPECT_EQ(results.at(2).status, Status::crash);
  EXPECT_EQ(results.at(3).status, Status::time_limit);
  EXPECT_EQ(results.at(4).status, Status::memory_limit);
  EXPECT_TRUE(results.at(5).text == std::string(1 << 20, 'y'));
}

}  // namespace
}  // namespace pvrdma::sim
