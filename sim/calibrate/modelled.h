#pragma once

// The simulator's figure for a measured sample, in the terms of Sample::ns.

#include <cstddef>
#include <vector>

#include "sim/calibrate/measurements.h"
#include "sim/study/children.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

struct SampleRef {
  const Curve* curve = nullptr;
  const Sample* sample = nullptr;
};

std::vector<SampleRef> samples_of(const std::vector<Curve>& curves);

/// Throws InputError, naming the file, if these settings cannot run a sample's test.
void check_runnable(const std::vector<SampleRef>& samples, const std::vector<Setting>& settings);

/// Roughly, of a small request and its acknowledgement.
double round_trip_ns(const TestSpec& test, const SystemParams& params);

/// From a whole run of each sample. A stream is cut short once more of it would change nothing.
std::vector<double> model_in_full(const std::vector<SampleRef>& samples,
                                  const std::vector<Setting>& settings, const ChildLimits& limits);

/// The relative errors of those figures.
std::vector<double> errors_in_full(const std::vector<SampleRef>& samples,
                                   const std::vector<Setting>& settings, const ChildLimits& limits);

/// The figures under each of several settings, from short runs. In the steady state time grows in
/// step with the number of messages and with their size, so two of each give the rest.
std::vector<std::vector<double>> model_quickly(const std::vector<SampleRef>& samples,
                                               const std::vector<std::vector<Setting>>& trials,
                                               const ChildLimits& limits);

}  // namespace pvrdma::sim
