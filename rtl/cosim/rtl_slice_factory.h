#pragma once

#include <memory>

#include "rtl/cosim/slice_factory.h"
#include "rtl/cosim/transactor.h"

namespace pvrdma::cosim {

struct RtlSliceFactory {
  Transactor::Options options;

  std::unique_ptr<Slice> operator()(const SliceParams& params, const SliceLimits& limits,
                                    const Scope& scope, SliceClient& client) const {
    return std::make_unique<Transactor>(options, params, limits, scope, client);
  }
};

/// As the installed slice_factory(), with any build of the RTL.
SliceFactory slice_factory(SliceMode mode, const RtlBuild& build, waves::WaveWriter* waves);

/// The inverse of slice_factory().
SliceMode mode_of(const SliceFactory& factory);

}  // namespace pvrdma::cosim
