#pragma once

#include <functional>
#include <memory>

namespace pvrdma {

class Scope;
class Slice;
class SliceClient;
struct SliceLimits;
struct SliceParams;

/// Builds an adapter's doorbell and CQ logic, during elaboration. Throws InputError if the slice
/// cannot hold the limits.
using SliceFactory = std::function<std::unique_ptr<Slice>(const SliceParams&, const SliceLimits&,
                                                          const Scope&, SliceClient&)>;

/// Of the transaction-level slice.
SliceFactory tlm_slice_factory();

}  // namespace pvrdma
