#include "sim/workload/dma_bench.h"

#include <fmt/format.h>

#include <array>

#include "sim/host/stepping.h"
#include "sim/measure/window.h"
#include "sim/workload/pattern.h"

namespace pvrdma::sim {

DmaBench::DmaBench(const NodeParams& params, const Scope& scope, Runner& runner)
    : runner_(runner),
      machine_("host", params.host, scope),
      engine_("engine", params.adapter.dma, scope) {
  engine_.socket.bind(machine_.dma.socket);
  engine_.configure({.max_read_request = static_cast<std::uint32_t>(params.host.pcie.mrrs)});
}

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

  Window window(machine_.scope.monitor());
  if (run_round({.warmup = point.warmup, .count = 0})) {
    window.open();
    run_round(point.round);
  }
  window.close();

  Result result = plan.blank_result(point);
  tally.report(result, point.round.planned(), !plan.is_latency);
  window.report(result, tally.duration());
  window.report_pcie(result, tally.issued);
  return result;
}

bool DmaBench::run_round(const Round& round) {
  run_for(kMicrosecond);
  begin(round);
  return runner_.run(std::array<Task*, 1>{this});
}

void DmaBench::begin(const Round& round) {
  round_ = round;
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
      engine_.fetch(DmaPurpose::payload, buffer_.bus_address(offset), size,
                    [this](const DmaResult& read) { end_oldest(read.data, read.wait); });
    } else {
      engine_.post(DmaPurpose::payload, buffer_.bus_address(offset), pattern_at(offset, size));
    }
  }
  if (starts_.empty()) runner_.task_finished();
}

void DmaBench::end_oldest(std::span<const std::uint8_t> bytes, Time wait) {
  const auto sequence = static_cast<std::uint32_t>(issued_ - starts_.size());
  const Time start = starts_.pop();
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
  path_.reach(channel_->fetches() ? Stage::payload_read : Stage::payload_write, now(), wait);
  tally_->latency.add(path_);
  tally_->complete(1, bytes.size(), now());
  tally_->verified_bytes += bytes.size();
}

std::string DmaBench::waits_for() const {
  return fmt::format("the DMA engine waits for {} transfers", starts_.size());
}

}  // namespace pvrdma::sim
