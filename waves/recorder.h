#pragma once

#include <memory>
#include <string>
#include <systemc>

#include "model/core/reports.h"
#include "waves/wave_options.h"

namespace pvrdma::waves {

class WaveWriter;

/// Records the waves of an embedding program, from the start of simulation. Construct it before
/// the adapters, which it must outlive. It throws std::runtime_error for options that are wrong.
class Recorder : public sc_core::sc_module {
 public:
  Recorder(const sc_core::sc_module_name& name, Reports& reports, const WaveOptions& options);
  ~Recorder() override;

  /// Completes the file and writes a GTKWave view beside it, as the destructor would. Returns a
  /// warning for the user, or nothing. Throws std::runtime_error if a write failed.
  std::string finish();

  /// For cosim::slice_factory().
  WaveWriter* writer() const { return writer_.get(); }

 private:
  void start_of_simulation() override;

  std::unique_ptr<WaveWriter> writer_;
};

}  // namespace pvrdma::waves
