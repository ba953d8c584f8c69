#include "sim/exec/trace/loop.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "sim/exec/trace/instruction.h"

namespace pvrdma::exec {
namespace {

/// All that a loop is likely to keep its own state in.
class ThreadState {
 public:
  explicit ThreadState(Tracee& tracee) : address_(tracee.registers().rip) {
    constexpr std::uint64_t kRedZone = 128;
    struct {
      user_regs_struct registers;
      std::array<std::uint32_t, 32> x87;
      std::array<std::uint32_t, 64> vectors;
      std::array<std::uint8_t, 384> stack;
      std::array<std::uint8_t, 256> frame;
    } state{tracee.registers()};
    static_assert(sizeof state == sizeof words_);
    state.registers.eflags = state.registers.orig_rax = 0;
    const user_fpregs_struct floats = tracee.float_registers();
    std::ranges::copy(floats.st_space, state.x87.begin());
    std::ranges::copy(floats.xmm_space, state.vectors.begin());
    const std::uint64_t top = state.registers.rsp;
    tracee.memory().read_some(top - kRedZone, state.stack);
    // Unoptimised code keeps its variables below the frame pointer, however large the frame.
    if (const std::uint64_t frame = state.registers.rbp; frame - top < kLargestFrame)
      tracee.memory().read_some(frame - state.frame.size(), state.frame);
    std::memcpy(words_.data(), &state, sizeof words_);
    flags_ = tracee.registers().eflags & kArithmeticFlags;
  }

  std::uint64_t address() const { return address_; }
  std::size_t hash() const {
    const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), sizeof words_);
    return std::hash<std::string_view>()(bytes) ^ flags_;
  }
  /// Whether the three differ only in words that go up or down by one each time.
  static bool count(const ThreadState& first, const ThreadState& second, const ThreadState& third) {
    if (first.address_ != second.address_ || second.address_ != third.address_) return false;
    for (std::size_t i = 0; i < kWords; ++i) {
      const std::uint32_t step = second.words_[i] - first.words_[i];
      if (step != third.words_[i] - second.words_[i] || step + 1 > 2) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t kWords = 310;
  static constexpr std::uint64_t kLargestFrame = 8 << 20;
  static constexpr std::uint64_t kArithmeticFlags = 0x8D5;

  std::uint64_t address_;
  std::uint64_t flags_ = 0;
  std::array<std::uint32_t, kWords> words_{};
};

Loop loop_of(const Tracee& tracee, std::span<const ThreadState> turn) {
  Loop loop{.address = std::ranges::min(turn, {}, &ThreadState::address).address()};
  for (const ThreadState& state : turn) {
    const Instruction instruction(tracee.memory(), state.address());
    loop.counts |= instruction.counts_in_memory();
    loop.pauses |= instruction.is_pause();
  }
  return loop;
}

/// The thread is in the first state of `turn`.
Probe settle_in(Tracee& tracee, std::span<const ThreadState> turn) {
  Loop loop = loop_of(tracee, turn);
  if (loop.counts) return {.loop = std::move(loop)};
  const auto start = std::ranges::min_element(
      turn, {}, [](const ThreadState& state) { return std::pair(state.address(), state.hash()); });
  const auto ahead = static_cast<std::size_t>(start - turn.begin());
  for (std::size_t i = 0; i < ahead; ++i) {
    if (const std::optional<Stop> stop = tracee.step()) return {.stop = stop};
  }
  for (std::size_t i = 1; i <= turn.size(); ++i)
    loop.states.push_back(turn[(ahead + i) % turn.size()].hash());
  return {.loop = std::move(loop)};
}

std::optional<Loop> counting_loop_in(const Tracee& tracee, std::span<const ThreadState> states) {
  for (std::size_t length = 1; 3 * length <= states.size(); ++length) {
    const std::span<const ThreadState> turns = states.last(3 * length);
    std::size_t step = 0;
    while (step < length &&
           ThreadState::count(turns[step], turns[step + length], turns[step + 2 * length]))
      ++step;
    if (step != length) continue;
    Loop loop = loop_of(tracee, turns.last(length));
    loop.counts = true;
    return loop;
  }
  return std::nullopt;
}

}  // namespace

Probe find_loop(Tracee& tracee, std::size_t most_steps) {
  std::vector<ThreadState> states;
  std::unordered_map<std::size_t, std::size_t> latest_with_hash;
  // One state may come again while a counter in memory passes through the others, so a whole turn
  // must repeat.
  for (std::size_t length = 0, repeated = 0;;) {
    const ThreadState state(tracee);
    const auto [seen, is_new] = latest_with_hash.try_emplace(state.hash(), states.size());
    const std::size_t distance = states.size() - std::exchange(seen->second, states.size());
    repeated = distance == std::exchange(length, distance) ? repeated + 1 : 1;
    if (!is_new && repeated == length) return settle_in(tracee, std::span(states).last(length));
    states.push_back(state);
    if (states.size() > most_steps) return {.loop = counting_loop_in(tracee, states)};
    if (const std::optional<Stop> stop = tracee.step()) return {.stop = stop};
  }
}

Probe run_turn(Tracee& tracee, const Loop& loop) {
  for (const std::size_t expected : loop.states) {
    if (const std::optional<Stop> stop = tracee.step()) return {.stop = stop};
    if (ThreadState(tracee).hash() != expected) return {};
  }
  return {.loop = loop};
}

}  // namespace pvrdma::exec
