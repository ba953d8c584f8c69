#pragma once

#include "model/abi/shared_region.h"
#include "model/cmd/command.h"

namespace pvrdma {

/// What the device writes into the shared region.
abi::DeviceCaps capabilities_of(const Device& device);

}  // namespace pvrdma
