#pragma once

// Figures measured on hardware, in the terms of the tests that reproduce them.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/setting.h"
#include "sim/fabric/fabric_params.h"
#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

inline constexpr std::array kTailPercentiles{99.0, 99.9};

struct Sample {
  std::uint64_t bytes = 0;
  /// The latency, or in a bandwidth test the time for each message.
  double ns = 0;
  std::uint64_t iterations = 0;  ///< For each QP; zero if the source does not say.
  bool held_out = false;         ///< It is compared with the model, but the fit does not see it.
  bool sets_only_host_cost = false;  ///< Of its run. The rest of the fit does not see it.
  std::array<double, 2> tails_ns{};  ///< As kTailPercentiles, where a table has them.
  double median_ns = 0;              ///< Of a tail's sample: that of the same run.

  double gbps() const { return 8 * static_cast<double>(bytes) / ns; }
};

/// One test with one set of flags.
struct Curve {
  TestSpec test;  ///< Without sizes and iterations, and without what the source does not say.
  std::optional<Framing> framing;
  std::string device;  ///< Such as "mlx5_0".
  std::string origin;  ///< "FILE:LINE"
  /// What else the source says of the run, such as its GID index. The model has no use for it.
  std::map<std::string, std::string> conditions;
  std::vector<Sample> samples;
  double percentile = 0;  ///< Unless zero, its latencies are this tail, and not the median.

  bool is_latency() const { return test.name.ends_with("_lat"); }
  bool is_dma() const { return test.name.starts_with("dma"); }
  /// It takes thousands of messages to reach its steady state.
  bool is_loaded() const {
    return test.shape.threads > 1 || test.shape.may_leave_qps() || test.shape.working_set != 0 ||
           test.qps > 64U;
  }
  /// A stream with a few requests in flight, some of whose WQEs may be pushed and some fetched.
  bool is_shallow() const {
    return !is_latency() && !is_dma() && test.tx_depth >= 4U && test.tx_depth <= 32U &&
           !is_loaded();
  }
  bool can_inline() const {
    return test.name.starts_with("write") || test.name.starts_with("send");
  }
};

struct Measurements {
  std::vector<Curve> curves;
  std::vector<Curve> tails;  ///< Of those curves, where they lie clearly above the median.
  std::vector<std::string> warnings;
};

/// Reads perftest's output and CSV files, of which it takes the rows of `systems`. Copies and
/// repeats of a run that agree become one curve, with its sizes rising. Throws InputError.
Measurements read_measurements(const std::vector<std::string>& paths,
                               const std::vector<std::string>& systems);

/// Whether they agree in every flag that both state.
bool is_same_test(const TestSpec& a, const TestSpec& b);
/// Takes the flags that only the copy states.
void complete_test(TestSpec& test, const TestSpec& copy);
/// What a measurement states of its test, by the keys of `run`.
std::vector<Setting> flags_of(const TestSpec& test);
/// The test, with as many of its flags and conditions as tell it from the other curves.
std::string label_of(const Curve& curve, const std::vector<Curve>& curves);

/// Nothing unless all of the text is a number.
std::optional<double> to_number(std::string_view text);
/// Bytes a nanosecond in one of a unit such as "MB/sec", which to perftest is 2^20 bytes a second.
std::optional<double> bandwidth_unit(std::string_view name);

}  // namespace pvrdma::sim
