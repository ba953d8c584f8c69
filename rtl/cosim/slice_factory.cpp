#include "rtl/cosim/slice_factory.h"

#include <memory>

#include "rtl/cosim/rtl.h"
#include "rtl/cosim/transactor.h"

namespace pvrdma::cosim {

SliceFactory slice_factory(SliceMode mode, waves::WaveWriter* waves) {
  if (mode == SliceMode::tlm) return tlm_slice_factory();
  const Transactor::Options options{large_rtl(), mode == SliceMode::lockstep, waves};
  return [options](const SliceParams& params, const SliceLimits& limits, const Scope& scope,
                   SliceClient& client) {
    return std::make_unique<Transactor>(options, params, limits, scope, client);
  };
}

}  // namespace pvrdma::cosim
