#include "rtl/verify/stimulus.h"

#include <algorithm>
#include <bit>

namespace pvrdma::cosim {
namespace {

constexpr std::uint32_t kHandlesInUse = 8;

constexpr std::size_t number_of(ObjectKind kind) { return static_cast<std::size_t>(kind); }

}  // namespace

Stimulus::Stimulus(Random& random, const SliceLimits& limits, const Checker& checker)
    : random_(random),
      limits_(limits),
      checker_(checker),
      handle_range_(std::bit_ceil(std::max({limits.qps, limits.cqs, limits.srqs}))),
      cq_range_(std::bit_ceil(limits.cqs)),
      owner_salt_(below(limits.uar_pages)) {
  choose_handles(ObjectKind::qp, limits.qps);
  choose_handles(ObjectKind::cq, limits.cqs);
  choose_handles(ObjectKind::srq, limits.srqs);
  begin_after_reset();
}

std::uint32_t Stimulus::below(std::uint64_t bound) {
  return static_cast<std::uint32_t>(random_.below(bound));
}

double Stimulus::one_of(std::initializer_list<double> values) {
  return values.begin()[below(values.size())];
}

// A few handles get all the traffic. Reaching a high one costs a cycle for each below it, so
// only some seeds go there: to the last, and to one that differs from another in a single bit.
void Stimulus::choose_handles(ObjectKind kind, std::uint32_t limit) {
  std::vector<std::uint32_t>& handles = handles_[number_of(kind)];
  const std::uint32_t low = std::min(limit, kHandlesInUse);
  for (std::uint32_t i = 0; i < low; ++i) handles.push_back(i);
  if (limit == low || !random_.chance(0.04)) return;
  handles[1] = limit - 1;
  handles[2] = std::min(limit - 1, handles[3] | 1U << below(std::bit_width(limit - 1)));
}

void Stimulus::begin_after_reset() {
  reads_.clear();
  first_setups_.clear();
  const double share = one_of({0.3, 0.8, 1, 1});
  for (const ObjectKind kind : {ObjectKind::cq, ObjectKind::qp, ObjectKind::srq}) {
    for (const std::uint32_t each : handles_[number_of(kind)]) {
      if (random_.chance(share)) first_setups_.push(setup(kind, each, true));
    }
  }
}

void Stimulus::begin_phase() {
  phase_.cycles = 20 + below(300);
  const double pressure = one_of({0, 0, 0.3, 1});
  for_each_stream(kOutputs, [&](Stream output) {
    phase_.rate[index_of(output)] = random_.chance(pressure) ? one_of({0.1, 0.5, 0.9}) : 1;
  });
  phase_.rate[index_of(Stream::work)] = one_of({0, 0.05, 0.5, 1, 1});
  phase_.rate[index_of(Stream::uar)] = one_of({0, 0.05, 0.3, 0.7, 1});
  phase_.rate[index_of(Stream::setup)] = one_of({0, 0, 0.02, 0.05, 0.5});
  phase_.rate[index_of(Stream::completion)] = one_of({0, 0.05, 0.3, 1});
  phase_.rate[index_of(Stream::reply)] = one_of({0.03, 0.3, 1, 1});
  phase_.same_handle = one_of({0, 0.5, 0.95});
  phase_.cq_doorbell = one_of({0, 0.3, 0.3, 0.9});
  phase_.removal = one_of({0, 0.2, 0.5});
  phase_.solicited = one_of({0, 0.2, 0.8});
  phase_.illegal = one_of({0, 0.03, 0.3});
  phase_.all_read = one_of({0, 0.5, 0.9, 1});
  phase_.reset = one_of({0, 0, 0, 0.003});
}

void Stimulus::drive(Pins& pins) {
  StreamSet held = pins.stalled() & kInputs;
  if (pins.reset) {
    held = 0;
    begin_after_reset();
  } else {
    note_transfers(pins);
  }
  if (phase_.cycles == 0) begin_phase();
  if (pins.doorbell_step != DoorbellStep::fill) --phase_.cycles;

  pins.reset =
      !draining_ && pins.doorbell_step != DoorbellStep::fill && random_.chance(phase_.reset);
  pins.valid = held;
  for_each_stream(kInputs & ~held, [&](Stream input) {
    const bool valid = offers(input);
    // The data of an input that is not valid is plausible too, in case the RTL looks at it.
    pins.beat(input) = next_beat(input, valid);
    if (valid) pins.valid |= bit_of(input);
  });
  pins.ready = 0;
  for_each_stream(kOutputs, [&](Stream output) {
    const double rate = phase_.rate[index_of(output)];
    if (draining_ || rate == 1 || random_.chance(rate)) pins.ready |= bit_of(output);
  });
}

void Stimulus::note_transfers(const Pins& pins) {
  if ((pins.moved() & bit_of(Stream::read)) != 0) reads_.push(pins.beat(Stream::read).read());
}

bool Stimulus::offers(Stream input) {
  const bool due = random_.chance(phase_.rate[index_of(input)]);
  if (input == Stream::reply && !reads_.empty()) return due || draining_;
  if (draining_) return false;
  if (input == Stream::reply) return random_.chance(phase_.illegal / 8);
  return due || (input == Stream::setup && !first_setups_.empty());
}

Beat Stimulus::next_beat(Stream input, bool valid) {
  if (input == Stream::uar) return Beat(doorbell());
  if (input == Stream::setup) {
    if (valid && !first_setups_.empty()) return Beat(first_setups_.pop());
    const auto kind = random_.chance(0.5) ? ObjectKind::cq : static_cast<ObjectKind>(below(3));
    // Not as an argument: compilers differ in their order, and so would a seed's stimulus.
    const bool present = !random_.chance(phase_.removal);
    SliceSetup next = setup(kind, handle(kind), present);
    if (random_.chance(phase_.illegal)) {
      // Either no kind at all, or the highest handles, which small tables cannot hold.
      if (handle_range_ > kHandlesInUse || random_.chance(0.3)) next.kind = ObjectKind{3};
      next.handle = handle_range_ - 1 - below(std::min(handle_range_, 5U));
    }
    return Beat(next);
  }
  const std::uint32_t cq =
      random_.chance(phase_.illegal) ? below(cq_range_) : handle(ObjectKind::cq);
  if (input == Stream::completion) {
    return Beat(
        SliceCompletion{cq, below(1U << kCompletionTagBits), random_.chance(phase_.solicited)});
  }
  if (valid && !reads_.empty()) return Beat(reply(reads_.pop()));
  const std::uint32_t generation =
      random_.chance(0.7) ? checker_.cq(cq).generation : below(kCqGenerations);
  return Beat(reply({cq, generation * kReadPurposes + below(kReadPurposes)}));
}

std::uint32_t Stimulus::handle(ObjectKind kind) {
  const std::vector<std::uint32_t>& handles = handles_[number_of(kind)];
  std::uint32_t& last = last_handle_[number_of(kind)];
  if (!random_.chance(phase_.same_handle)) last = handles[below(handles.size())];
  return last;
}

UarWrite Stimulus::doorbell() {
  ObjectKind kind = random_.chance(0.75) ? ObjectKind::qp : ObjectKind::srq;
  if (random_.chance(phase_.cq_doorbell)) kind = ObjectKind::cq;
  const std::uint32_t flag = kind == ObjectKind::cq   ? 29 + below(3)
                             : kind == ObjectKind::qp ? 30 + below(2)
                                                      : 30;
  const std::uint32_t target = handle(kind);
  UarWrite write{(target + owner_salt_) % limits_.uar_pages, static_cast<std::uint32_t>(kind),
                 1U << flag | target};
  if (!random_.chance(phase_.illegal)) return write;
  switch (below(5)) {
    case 0: write.page = below(limits_.uar_pages); break;
    case 1: write.word = below(4); break;
    case 2: write.data = below(std::uint64_t{1} << 32); break;
    case 3: write.data ^= 1U << (24 + below(8)); break;
    default: write.data ^= 1U << below(24);
  }
  return write;
}

SliceSetup Stimulus::setup(ObjectKind kind, std::uint32_t handle, bool present) {
  const std::uint32_t sizes = std::bit_width(limits_.cq_entries);
  const std::uint32_t page = random_.chance(0.97) ? handle + owner_salt_ : below(limits_.uar_pages);
  const std::uint32_t size_log2 = below(random_.chance(0.9) ? std::min(sizes, 5U) : sizes);
  return {kind, handle, present, page % limits_.uar_pages, size_log2, random_.chance(0.2)};
}

IndexReply Stimulus::reply(IndexRead read) {
  const CqUnit::Cq cq = checker_.cq(read.cq);
  std::uint64_t position = cq.written;
  if (!random_.chance(phase_.all_read)) position -= below(cq.written - cq.read + 1);
  std::uint32_t consumer = cq.size == 0 ? 0 : cq.index_at(position);
  if (random_.chance(phase_.illegal)) {
    consumer = random_.chance(0.5) ? consumer ^ 1U << below(32) : below(2 * cq.size + 1);
  }
  return {read, consumer};
}

}  // namespace pvrdma::cosim
