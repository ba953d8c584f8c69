#include "rtl/cosim/rtl_labels.h"

#include <array>

#include "model/slice/cq_unit.h"
#include "model/slice/streams.h"

namespace pvrdma::cosim {
namespace {

constexpr auto kDoorbellStepNames =
    std::to_array<std::string_view>({"none", "uar", "setup", "dequeue", "fill", "uar_dequeue"});
constexpr auto kCqStepNames =
    std::to_array<std::string_view>({"none", "control", "completion", "reply", "timer", "fill"});
constexpr auto kControlNames = std::to_array<std::string_view>(
    {"acknowledge", "create", "remove", "arm", "arm_solicited", "fill"});

}  // namespace

std::span<const std::string_view> rtl_labels(std::string_view signal) {
  if (signal == "doorbell_commit_o" || signal == "doorbell.step_q") return kDoorbellStepNames;
  if (signal == "cq_commit_o" || signal == "cq.step_q") return kCqStepNames;
  if (signal == "uar_word_i" || signal == "setup_kind_i") return kObjectKindNames;
  if (signal == "work_kind_o") return kQueueKindNames;
  if (signal == "reject_reason_o") return kRejectReasonNames;
  if (signal == "fault_kind_o") return kCqFaultNames;
  if (signal == "control_action") return kControlNames;
  if (signal.ends_with(".arm")) return kArmNames;
  return {};
}

}  // namespace pvrdma::cosim
