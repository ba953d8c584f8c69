#include "sim/study/test_flags.h"

#include <algorithm>
#include <cctype>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/study/flow_keys.h"

namespace pvrdma::sim {
namespace {

auto into(std::optional<std::uint64_t> TestSpec::* field, Unit unit = Unit::count) {
  return [field, unit](TestSpec& test, const std::string& text) {
    test.*field = parse_quantity(text, unit);
  };
}

auto into(bool TestSpec::* field) {
  return [field](TestSpec& test, const std::string& text) { test.*field = parse_switch(text); };
}

void set_size(TestSpec& test, const std::string& text) {
  test.sizes = {parse_quantity(text, Unit::size)};
}

// perftest's duration is a bare number of seconds.
void set_duration(TestSpec& test, const std::string& text) {
  const bool bare = !text.empty() && std::isdigit(static_cast<unsigned char>(text.back())) != 0;
  test.duration = parse_quantity(bare ? text + "s" : text, Unit::time);
}

void set_transport(TestSpec& test, const std::string& text) {
  test.transport = parse_transport(text);
}

void set_atomic(TestSpec& test, const std::string& text) {
  const std::string name = lower_case(trimmed(text));
  if (name == "fetch_and_add" || name == "fetch_add") {
    test.atomic = AtomicKind::fetch_add;
  } else if (name == "cmp_and_swap" || name == "compare_swap") {
    test.atomic = AtomicKind::compare_swap;
  } else {
    throw unknown_name("atomic type", text, {"FETCH_AND_ADD", "CMP_AND_SWAP"});
  }
}

void set_direction(TestSpec& test, const std::string& text) {
  const std::string name = lower_case(trimmed(text));
  if (name != "read" && name != "write") throw unknown_name("direction", text, {"read", "write"});
  test.direction = name == "read" ? DmaDirection::read : DmaDirection::write;
}

}  // namespace

const std::vector<TestFlag>& test_flags() {
  static const std::vector<TestFlag> flags{
      {"size", "-s,--size", "SIZE", "Bytes of a message", set_size},
      {"all", "-a,--all", "", "Every power of two from 2B to 8MiB", into(&TestSpec::all_sizes)},
      {"iters", "-n,--iters", "N", "Iterations on each QP", into(&TestSpec::iterations)},
      {"duration", "-D,--duration", "TIME", "Run for this much simulated time", set_duration},
      {"transport", "-c,--connection", "RC|UD", "Transport", set_transport},
      {"mtu", "-m,--mtu", "SIZE", "Path MTU", into(&TestSpec::mtu, Unit::size)},
      {"qps", "-q,--qp", "N", "Queue pairs", into(&TestSpec::qps)},
      {"tx_depth", "-t,--tx-depth", "N", "Send queue depth", into(&TestSpec::tx_depth)},
      {"rx_depth", "-r,--rx-depth", "N", "Receive queue depth", into(&TestSpec::rx_depth)},
      {"post_list", "-l,--post_list", "N", "Requests for each doorbell",
       into(&TestSpec::post_list)},
      {"cq_mod", "-Q,--cq-mod", "N", "Requests for each signalled completion",
       into(&TestSpec::cq_mod)},
      {"outs", "-o,--outs", "N", "READs or atomics in flight", into(&TestSpec::outstanding)},
      {"inline", "-I,--inline_size", "SIZE", "Largest message sent inline",
       into(&TestSpec::inline_size, Unit::size)},
      {"atomic_type", "-A,--atomic_type", "TYPE", "FETCH_AND_ADD or CMP_AND_SWAP", set_atomic},
      {"qp_timeout", "-u,--qp-timeout", "N", "The ACK timeout is 4.096us * 2^N",
       into(&TestSpec::qp_timeout)},
      {"events", "-e,--events", "", "Sleep on completion events instead of polling",
       into(&TestSpec::events)},
      {"bidirectional", "-b,--bidirectional", "", "Send both ways", into(&TestSpec::bidirectional)},
      {"loopback", "--loopback", "", "Put both ends on one adapter", into(&TestSpec::loopback)},
      {"warmup", "--warmup", "N", "Requests on each QP before measuring", into(&TestSpec::warmup)},
      {"direction", "--direction", "read|write", "Of dma_bw", set_direction},
  };
  return flags;
}

const TestFlag* find_test_flag(const std::string& key) {
  const auto found = std::ranges::find_if(test_flags(), [&key](const TestFlag& flag) {
    return flag.key == key || flag.long_name() == "--" + key;
  });
  return found == test_flags().end() ? nullptr : &*found;
}

}  // namespace pvrdma::sim
