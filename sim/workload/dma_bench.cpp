#include "sim/workload/dma_bench.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "sim/host/stepping.h"
#include "sim/workload/pattern.h"

namespace pvrdma::sim {

DmaBench::DmaBench(const NodeParams& params, const Scope& scope, Runner& runner)
    : runner_(runner),
      machine_("host", params.host, scope),
      dma_("dma", params.adapter.dma, scope, machine_.dma,
           static_cast<std::uint32_t>(params.host.pcie.mrrs)) {}

void DmaBench::run(const TestPlan& plan, std::vector<Result>& results) {
  for (const TestPlan::Point& point : plan.points) {
    runner_.set_position(results.size(), plan.points.size());
    results.push_back(measure(plan, point));
    if (machine_.scope.monitor().failure()) return;
  }
}

Result DmaBench::measure(const TestPlan& plan, const TestPlan::Point& point) {
  const Layout layout(point.channel);
  Tally tally(plan.name, runner_.hooks().request);
  channel_ = &point.channel;
  layout_ = &layout;
  tally_ = &tally;
  buffer_ = Buffer(machine_.memory, layout.source_size());
  if (channel_->fetches()) {
    buffer_.tile(pattern());
  } else {
    buffer_.watch([this](std::uint64_t /*offset*/, auto bytes) { end_oldest(bytes, 0); });
  }

  Round round = point.round;
  round.warmup = point.warmup;
  Measurement measurement(
      runner_, machine_.scope.monitor(), tally,
      {.round = round, .tasks = {this}, .nodes = {0}, .settling = kMicrosecond});
  ended_ = 0;
  run_for(kMicrosecond);
  measurement.begin();
  runner_.run(std::array{&measurement});

  Result result = plan.blank_result(point);
  measurement.report(result, !plan.is_latency);
  return result;
}

void DmaBench::begin(const Round& round, std::function<void()> finished) {
  round_ = round;
  finished_ = std::move(finished);
  issued_ = 0;
  wake_.ring_by(now());
}

void DmaBench::issue() {
  const auto size = static_cast<std::uint32_t>(channel_->max_size());
  const bool in_time = tally_->issued == 0 || now() - tally_->start < round_.duration;
  while (in_time && issued_ < round_.warmup + round_.count && starts_.size() < channel_->depth) {
    const std::uint64_t offset = layout_->source_offset(0, issued_);
    if (issued_++ >= round_.warmup) tally_->issue(now(), size);
    starts_.push(now());
    if (channel_->fetches()) {
      dma_.port.fetch(DmaPurpose::payload, buffer_.bus_address(offset), size,
                      [this](const DmaResult& read) { end_oldest(read.data, read.wait); });
    } else {
      dma_.port.post(DmaPurpose::payload, buffer_.bus_address(offset), pattern_at(offset, size));
    }
  }
  if (starts_.empty()) finished_();
}

void DmaBench::end_oldest(std::span<const std::uint8_t> bytes, Time wait) {
  const auto sequence = static_cast<std::uint32_t>(issued_ - starts_.size());
  const Time start = starts_.pop();
  ++ended_;
  machine_.scope.monitor().note_progress(now());
  wake_.ring_by(now());
  const auto sent = pattern_at(layout_->source_offset(0, sequence), bytes.size());
  if (const auto difference = compare_payload(bytes, sent, 0)) {
    return runner_.fail("wrong_data", fmt::format("transfer {}: {}", sequence, *difference));
  }
  if (sequence < round_.warmup) return;

  path_.begin({.start = start,
               .bytes = static_cast<std::uint32_t>(bytes.size()),
               .keep_steps = tally_->latency.wants_steps()});
  path_.reach({.stage = channel_->fetches() ? Stage::payload_read : Stage::payload_write,
               .at = now(),
               .wait = wait});
  tally_->latency.add(path_);
  tally_->complete(1, bytes.size(), now());
  tally_->verified_bytes += bytes.size();
}

Task::Headway DmaBench::headway() const {
  return {ended_ + starts_.size(), static_cast<double>(ended_)};
}

std::string DmaBench::waits_for() const {
  if (starts_.empty()) return {};
  return fmt::format("the DMA engine waits for {} transfers", starts_.size());
}

}  // namespace pvrdma::sim
