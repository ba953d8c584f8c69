#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/core/monitor.h"
#include "waves/trace_params.h"
#include "waves/views.h"
#include "waves/wave_options.h"

namespace pvrdma::waves {

/// Writes a monitor's signals, and variables from other sources, on one time axis. It adds no
/// kernel event. Construct it before the modules, start() it after them, and finish() it after
/// the run, however that ended. It must outlive the modules and not the monitor.
class WaveWriter : public Observer {
 public:
  using Variable = std::uint32_t;

  /// Subscribes to the monitor. Throws InputError if the window is empty.
  WaveWriter(Monitor& monitor, const WaveOptions& options, const TraceParams& params);
  ~WaveWriter() override;
  WaveWriter(const WaveWriter&) = delete;
  WaveWriter& operator=(const WaveWriter&) = delete;

  /// Creates the file. Throws InputError, with no file touched, if a scope matches nothing.
  void start();
  /// Completes the file and writes a GTKWave view beside it. Returns a warning for the user, or
  /// nothing. Throws std::runtime_error, naming the file, if a write failed.
  std::string finish();

  /// Declares a variable before start(). Its changes may be dated up to `lag` in the past.
  Variable declare(SignalInfo info, Time lag);
  /// `bits` has the most significant first.
  void change(Variable variable, std::string_view bits, Time at);
  /// Whether changes at this time can still reach the file.
  bool wants(Time at) const;
  /// Tells the writer the present time.
  void advance(Time present);

  /// Has the view open on these signals. Only the first lead counts.
  void open_on(Lead lead);
  const std::optional<Lead>& lead() const;
  Monitor& monitor() const;

  void on_signal(const SignalChange& change) override;
  void on_failure(const Failure& failure) override;

 private:
  class Recording;
  std::unique_ptr<Recording> recording_;
};

}  // namespace pvrdma::waves
