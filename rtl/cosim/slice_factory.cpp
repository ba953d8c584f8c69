#include "rtl/cosim/slice_factory.h"

#include "rtl/cosim/rtl.h"
#include "rtl/cosim/rtl_slice_factory.h"

namespace pvrdma::cosim {

SliceFactory slice_factory(SliceMode mode, waves::WaveWriter* waves) {
  return slice_factory(mode, large_rtl(), waves);
}

SliceFactory slice_factory(SliceMode mode, const RtlBuild& build, waves::WaveWriter* waves) {
  if (mode == SliceMode::tlm) return tlm_slice_factory();
  return RtlSliceFactory{{build, mode == SliceMode::lockstep, waves}};
}

SliceMode mode_of(const SliceFactory& factory) {
  const auto* rtl = factory.target<RtlSliceFactory>();
  if (rtl == nullptr) return SliceMode::tlm;
  return rtl->options.lockstep ? SliceMode::lockstep : SliceMode::rtl;
}

}  // namespace pvrdma::cosim
