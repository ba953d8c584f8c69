#pragma once

#include <fmt/core.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <systemc>
#include <utility>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/slice/slice.h"
#include "rtl/cosim/slice_factory.h"

namespace pvrdma::cosim {

inline constexpr SliceLimits kRigLimits{65535, 4096, 1024, 512, 1 << 18};

// Doorbell flags, from the device's specification.
inline constexpr std::uint32_t kBit29 = 1U << 29;
inline constexpr std::uint32_t kBit30 = 1U << 30;
inline constexpr std::uint32_t kBit31 = 1U << 31;

inline void pass_time(Time time) { sc_core::sc_start(sc_core::sc_time::from_value(time)); }

/// A slice, and a client that writes down what comes out of it.
class SliceRig : public SliceClient {
 public:
  using Lines = std::vector<std::string>;

  explicit SliceRig(SliceMode mode, const SliceParams& params = {})
      : slice(slice_factory(mode)(params, kRigLimits, scope, *this)) {}

  /// Lets time pass, and returns what came out since the last call.
  Lines settle(Time time = 200 * kNanosecond) {
    pass_time(time);
    return std::exchange(lines, {});
  }
  /// Answers the oldest read.
  void answer(std::uint32_t consumer) { slice->index_reply({reads.pop(), consumer}); }

  void on_work(QueueWork work) override {
    constexpr std::array kKinds{"send", "receive", "shared"};
    note(fmt::format("{} {}", kKinds.at(static_cast<std::size_t>(work.kind)), work.handle));
  }
  void on_reject(const Reject& reject) override {
    constexpr std::array kReasons{"unknown", "wrong owner", "malformed"};
    note(fmt::format("{} {:x}", kReasons.at(static_cast<std::size_t>(reject.reason)),
                     reject.write.data));
  }
  void on_setup_done() override { note("done"); }
  void on_cqe_write(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot, bool phase) override {
    note(fmt::format("cqe {} tag {} slot {} phase {:d}", cq, tag, slot, phase));
    if (after_cqe) after_cqe();
  }
  void on_cqe_dropped(std::uint32_t cq, std::uint32_t tag) override {
    note(fmt::format("dropped {} tag {}", cq, tag));
  }
  void on_index_write(std::uint32_t cq, std::uint32_t producer) override {
    note(fmt::format("index {} = {}", cq, producer));
  }
  void on_index_read(IndexRead read) override {
    reads.push(read);
    note(fmt::format("read {}", read.cq));
  }
  void on_notify(std::uint32_t cq) override { note(fmt::format("notify {}", cq)); }
  void on_overflow(std::uint32_t cq) override { note(fmt::format("overflow {}", cq)); }

  Monitor monitor;
  Scope scope{monitor, "node.0"};
  std::unique_ptr<Slice> slice;
  Lines lines;
  std::vector<Time> times;
  Fifo<IndexRead> reads;
  std::function<void()> after_cqe;

 private:
  void note(std::string line) {
    lines.push_back(std::move(line));
    times.push_back(now());
  }
};

}  // namespace pvrdma::cosim
