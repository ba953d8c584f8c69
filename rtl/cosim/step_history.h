#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/slice/cq_unit.h"
#include "model/slice/doorbell_unit.h"

namespace pvrdma::cosim {

/// An entry of the slice's tables.
struct Entry {
  ObjectKind kind = ObjectKind::cq;
  std::uint32_t handle = 0;
  bool operator==(const Entry&) const = default;
};

/// The entry that a beat is about, if it names one.
std::optional<Entry> entry_of(const Beat& beat);

/// Such as "size=4 producer=1 consumer=0 arm=any generation=1 overflowed=0".
std::string describe(const CqUnit::Cq& cq);
/// A line with what the model holds for an entry.
std::string describe(Entry entry, const DoorbellUnit& doorbells, const CqUnit& cqs);

/// The last steps that the RTL committed, kept to explain a mismatch.
class StepHistory {
 public:
  struct Step {
    Cycle cycle = 0;
    std::string_view name;
    std::optional<Entry> entry;
    std::optional<Beat> input;
    bool of_cq_unit = false;
  };

  void add(const Step& step) { steps_[count_++ % steps_.size()] = step; }

  /// Lines with the last few steps, and the last few of `entry` up to cycle `until`.
  std::string recent(std::optional<Entry> entry, Cycle until) const;
  /// A line on the latest two of those that were in one unit's pipeline together, if any.
  std::string hazard(Entry entry, Cycle until, Cycle depth) const;
  /// A step of `entry` committed from cycle `first` to `last`.
  bool stepped(std::optional<Entry> entry, Cycle first, Cycle last) const;

 private:
  std::size_t kept() const { return std::min<std::size_t>(count_, steps_.size()); }
  const Step& ago(std::size_t steps) const { return steps_[(count_ - 1 - steps) % steps_.size()]; }

  // Enough to reach back past a wait that has run out.
  std::array<Step, 1024> steps_;
  std::uint64_t count_ = 0;
};

}  // namespace pvrdma::cosim
