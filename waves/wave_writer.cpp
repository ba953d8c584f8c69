#include "waves/wave_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <queue>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/input_error.h"
#include "waves/vcd_encoder.h"
#include "waves/views.h"
#include "waves/wave_file.h"

namespace pvrdma::waves {
namespace {

bool in_scope(const SignalInfo& signal, const std::string& scope) {
  return ('.' + full_name(signal) + '.').find('.' + scope + '.') != std::string::npos;
}

/// Every run of consecutive parts of a name can be a scope.
std::vector<std::string> scopes_of(const std::vector<SignalInfo>& signals) {
  std::set<std::string> scopes;
  for (const SignalInfo& signal : signals) {
    const std::string name = '.' + full_name(signal) + '.';
    for (std::size_t from = 0; from + 1 < name.size(); from = name.find('.', from + 1)) {
      for (std::size_t to = from; to + 1 < name.size();) {
        to = name.find('.', to + 1);
        scopes.insert(name.substr(from + 1, to - from - 1));
      }
    }
  }
  return {scopes.begin(), scopes.end()};
}

}  // namespace

/// Puts changes in order of time, since the model dates them ahead and the RTL behind.
class WaveWriter::Recording {
 public:
  Recording(Monitor& monitor, WaveOptions options, std::uint64_t max_size)
      : monitor_(monitor), options_(std::move(options)), max_size_(max_size) {}

  Monitor& monitor() const { return monitor_; }
  std::optional<Lead>& lead() { return lead_; }
  bool wants(Time at) const { return !finished_ && (!encoder_ || encoder_->wants(at)); }

  Variable declare(SignalInfo info, Time lag) {
    lag_ = std::max(lag_, lag);
    signals_.push_back(std::move(info));
    states_.emplace_back();
    return static_cast<Variable>(signals_.size() - 1);
  }

  void add(const SignalChange& change) {
    declare_model_signals();
    push({change.at, 0, of_model_[change.signal], change.kind, change.value, {}});
  }
  void add(Variable variable, std::string_view bits, Time at) {
    bits.remove_prefix(std::min(bits.find_first_not_of('0'), bits.size() - 1));
    push({at, 0, variable, SignalChange::Kind::set, 0, std::string(bits)});
  }

  void advance(Time present) {
    if (encoder_ && present > lag_) encode_before(present - lag_);
  }

  void note(const Failure& failure) {
    failure_ = failure;
    if (encoder_ && options_.last != kNever) encoder_->end_at(failure.at);
  }

  void start() {
    if (encoder_) return;
    declare_model_signals();
    for (const std::string& scope : options_.scopes) {
      if (std::ranges::none_of(signals_, [&](const auto& each) { return in_scope(each, scope); })) {
        throw unknown_name("wave scope", scope, scopes_of(signals_));
      }
    }
    std::vector<SignalInfo> shown;
    for (std::size_t i = 0; i < signals_.size(); ++i) {
      const auto holds = [&](const std::string& scope) { return in_scope(signals_[i], scope); };
      if (!options_.scopes.empty() && std::ranges::none_of(options_.scopes, holds)) continue;
      states_[i].shown_as = static_cast<std::uint32_t>(shown.size());
      shown.push_back(signals_[i]);
    }
    encoder_.emplace(std::move(shown), options_, max_size_);
  }

  std::string finish() {
    if (std::exchange(finished_, true) || !encoder_) return {};
    encode_before(kNever);
    std::string warning = encoder_->finish(rtl_failed() ? 10 * lag_ : kNanosecond);
    if (!names_descriptor(options_.path) && std::filesystem::is_regular_file(options_.path)) {
      const std::string kept = write_view(options_.path, encoder_->signals(), focus());
      warning += warning.empty() || kept.empty() ? kept : "; " + kept;
    }
    return warning;
  }

 private:
  struct Pending {
    Time at = 0;
    std::uint64_t order = 0;
    Variable variable = 0;
    SignalChange::Kind kind = SignalChange::Kind::set;
    std::uint64_t value = 0;
    std::string bits;  ///< In place of `value`, if not empty.
    bool operator<(const Pending& other) const {
      return std::tie(at, order) > std::tie(other.at, other.order);
    }
  };
  struct State {
    std::optional<std::uint32_t> shown_as;
    std::uint64_t value = 0;
    std::uint64_t open_spans = 0;
    std::string bits = "0";
    std::string encoded = "0";
  };

  bool rtl_failed() const {
    return lag_ > 0 && failure_ && (failure_->kind == "mismatch" || failure_->kind == "assertion");
  }

  /// The whole file; or, when the RTL failed, its last cycles. Its lag is its period. GTKWave
  /// ignores a focus that runs past the end of the file, hence the longer tail in that case.
  Focus focus() const {
    constexpr Time kCyclesShown = 14;
    Focus focus{.from = encoder_->first_time(), .to = encoder_->last_time(), .lead = lead_};
    if (!failure_ || failure_->at < focus.from || failure_->at > focus.to) return focus;
    focus.marker = failure_->at;
    if (rtl_failed()) {
      focus.from = failure_->at - std::min(failure_->at - focus.from, kCyclesShown * lag_);
      focus.to = failure_->at + 3 * lag_;
    }
    return focus;
  }

  void declare_model_signals() {
    while (of_model_.size() < monitor_.signals().size()) {
      of_model_.push_back(declare(monitor_.signals()[of_model_.size()], 0));
    }
  }

  void push(Pending change) {
    if (!wants(change.at) || (encoder_ && !states_[change.variable].shown_as)) return;
    change.at = std::max(change.at, encoded_before_);
    change.order = pushed_++;
    pending_.push(std::move(change));
  }

  void apply(const Pending& change) {
    State& state = states_[change.variable];
    switch (change.kind) {
      case SignalChange::Kind::set: state.value = change.value; break;
      case SignalChange::Kind::add: state.value += change.value; break;
      case SignalChange::Kind::open:
        ++state.open_spans;
        state.value = change.value;
        break;
      case SignalChange::Kind::close:
        if (state.open_spans > 0) --state.open_spans;
        if (state.open_spans == 0) state.value = 0;
        break;
    }
    const std::uint64_t mask =
        ~std::uint64_t{0} >> (64 - std::min(signals_[change.variable].width, 64U));
    state.bits = change.bits.empty() ? fmt::format("{:b}", state.value & mask) : change.bits;
  }

  void encode_before(Time limit) {
    while (!pending_.empty() && pending_.top().at < limit) {
      const Time at = pending_.top().at;
      touched_.clear();
      for (; !pending_.empty() && pending_.top().at == at; pending_.pop()) {
        apply(pending_.top());
        touched_.push_back(pending_.top().variable);
      }
      instant_.clear();
      for (const Variable variable : touched_) {
        State& state = states_[variable];
        if (!state.shown_as || state.bits == state.encoded) continue;
        state.encoded = state.bits;
        instant_.push_back({at, *state.shown_as, state.bits});
      }
      if (encoder_) encoder_->add(instant_);
      encoded_before_ = at + 1;
    }
  }

  Monitor& monitor_;
  WaveOptions options_;
  std::uint64_t max_size_;
  std::vector<SignalInfo> signals_;
  std::vector<State> states_;
  std::vector<Variable> of_model_;
  std::priority_queue<Pending> pending_;
  std::vector<Variable> touched_;
  std::vector<VcdEncoder::Change> instant_;
  std::optional<VcdEncoder> encoder_;
  std::optional<Failure> failure_;
  std::optional<Lead> lead_;
  std::uint64_t pushed_ = 0;
  Time lag_ = 0;
  Time encoded_before_ = 0;
  bool finished_ = false;
};

WaveWriter::WaveWriter(Monitor& monitor, const WaveOptions& options, const TraceParams& params)
    : recording_(std::make_unique<Recording>(monitor, options, params.max_size)) {
  if (options.to <= options.from) {
    throw InputError(fmt::format("the waves' window is empty: it runs from {} ns to {} ns",
                                 to_ns(options.from), to_ns(options.to)));
  }
  if (options.last == 0) throw InputError("the waves' window is empty: its length is 0");
  monitor.subscribe(*this, Monitor::kSignals);
}

WaveWriter::~WaveWriter() {
  recording_->monitor().unsubscribe(*this);
  try {
    recording_->finish();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
}

void WaveWriter::start() { recording_->start(); }

std::string WaveWriter::finish() { return recording_->finish(); }

WaveWriter::Variable WaveWriter::declare(SignalInfo info, Time lag) {
  return recording_->declare(std::move(info), lag);
}

void WaveWriter::change(Variable variable, std::string_view bits, Time at) {
  recording_->add(variable, bits, at);
}

bool WaveWriter::wants(Time at) const { return recording_->wants(at); }

void WaveWriter::advance(Time present) { recording_->advance(present); }

void WaveWriter::open_on(Lead lead) {
  if (!recording_->lead()) recording_->lead() = std::move(lead);
}

const std::optional<Lead>& WaveWriter::lead() const { return recording_->lead(); }

Monitor& WaveWriter::monitor() const { return recording_->monitor(); }

void WaveWriter::on_signal(const SignalChange& change) {
  recording_->advance(now());
  recording_->add(change);
}

void WaveWriter::on_failure(const Failure& failure) { recording_->note(failure); }

}  // namespace pvrdma::waves
