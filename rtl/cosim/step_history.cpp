#include "rtl/cosim/step_history.h"

#include <fmt/core.h>

#include <vector>

namespace pvrdma::cosim {
namespace {

constexpr std::size_t kStepsShown = 4;
constexpr std::size_t kStepsOfEntry = 6;

std::string entry_name(Entry entry) {
  constexpr auto kNames = std::to_array<std::string_view>({"QP", "CQ", "SRQ"});
  return fmt::format("{} {}", kNames.at(static_cast<std::size_t>(entry.kind)), entry.handle);
}

}  // namespace

std::optional<Entry> entry_of(const Beat& beat) {
  const auto named = [](std::uint32_t kind, std::uint32_t handle) -> std::optional<Entry> {
    if (kind >= kObjectKindNames.size()) return std::nullopt;
    return Entry{static_cast<ObjectKind>(kind), handle};
  };
  switch (beat.stream) {
    case Stream::uar:
    case Stream::reject: return named(beat.uar().word, beat.uar().data & kUarHandleMask);
    case Stream::setup: return named(beat.fields[0], beat.fields[1]);
    case Stream::work: {
      const bool shared = static_cast<QueueKind>(beat.fields[0]) == QueueKind::shared_receive;
      return Entry{shared ? ObjectKind::srq : ObjectKind::qp, beat.fields[1]};
    }
    case Stream::done: return std::nullopt;
    default: return Entry{ObjectKind::cq, beat.fields[0]};
  }
}

std::string describe(const CqUnit::Cq& cq) {
  std::string text =
      fmt::format("size={} producer={} consumer={} arm={} generation={} overflowed={:d}", cq.size,
                  cq.index_at(cq.written), cq.index_at(cq.read),
                  kArmNames.at(static_cast<std::size_t>(cq.arm)), cq.generation, cq.overflowed);
  if (cq.delayed > 0) text += fmt::format(" delayed={} deadline={}", cq.delayed, cq.deadline);
  return text;
}

std::string describe(Entry entry, const DoorbellUnit& doorbells, const CqUnit& cqs) {
  const DoorbellUnit::Object object = doorbells.state(entry.kind, entry.handle);
  std::string text = fmt::format("model:    {} {{present={:d} page={}", entry_name(entry),
                                 object.present, object.owner_page);
  if (entry.kind != ObjectKind::cq) {
    for (std::size_t queue = 0; queue < kQueueKindNames.size(); ++queue) {
      if ((object.waiting >> queue & 1U) == 0) continue;
      text += fmt::format(" pending={}", kQueueKindNames[queue]);
    }
    return text + fmt::format("}}; {} queues wait\n", doorbells.waiting());
  }
  return text + ' ' + describe(cqs.state(entry.handle)) + "}\n";
}

std::string StepHistory::recent(std::optional<Entry> entry, Cycle until) const {
  std::vector<const Step*> shown;
  std::size_t of_entry = 0;
  for (std::size_t i = 0; i < kept(); ++i) {
    const bool its =
        entry && ago(i).entry == entry && ago(i).cycle <= until && of_entry++ < kStepsOfEntry;
    if (its || i < kStepsShown) shown.insert(shown.begin(), &ago(i));
  }
  std::string text;
  for (const Step* step : shown) {
    text +=
        fmt::format("{:<10}cycle {}: {}", text.empty() ? "steps:" : "", step->cycle, step->name);
    if (step->entry) text += " of " + entry_name(*step->entry);
    if (step->input) text += ' ' + to_string(*step->input);
    text += '\n';
  }
  return text;
}

std::string StepHistory::hazard(Entry entry, Cycle until, Cycle depth) const {
  std::array<const Step*, 2> later{};
  std::size_t looked_at = 0;
  for (std::size_t i = 0; i < kept() && looked_at < kStepsOfEntry; ++i) {
    const Step& step = ago(i);
    if (step.entry != entry || step.cycle > until) continue;
    ++looked_at;
    const Step*& next = later[step.of_cq_unit ? 1 : 0];
    if (next != nullptr && next->cycle != step.cycle && next->cycle - step.cycle <= depth) {
      return fmt::format(
          "suspect:  a RAM hazard: the {} of cycle {} read {} while the {} of cycle {} wrote it\n",
          next->name, next->cycle, entry_name(entry), step.name, step.cycle);
    }
    next = &step;
  }
  return {};
}

bool StepHistory::stepped(std::optional<Entry> entry, Cycle first, Cycle last) const {
  return entry && std::ranges::any_of(steps_, [&](const Step& step) {
           return step.entry == entry && step.cycle >= first && step.cycle <= last;
         });
}

}  // namespace pvrdma::cosim
