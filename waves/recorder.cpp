#include "waves/recorder.h"

#include "waves/wave_writer.h"

namespace pvrdma::waves {

Recorder::Recorder(const sc_core::sc_module_name& name, Reports& reports,
                   const WaveOptions& options)
    : sc_module(name),
      writer_(std::make_unique<WaveWriter>(reports.monitor(), options, TraceParams{})) {}

Recorder::~Recorder() = default;

std::string Recorder::finish() { return writer_->finish(); }

void Recorder::start_of_simulation() { writer_->start(); }

}  // namespace pvrdma::waves
