#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/dma/dma_params.h"
#include "model/objects/device_params.h"
#include "model/pci/pcie_link.h"
#include "model/qp/common/qp_params.h"
#include "model/slice/slice.h"
#include "model/slice/slice_params.h"

namespace pvrdma {

struct AdapterParams {
  DeviceParams device;
  DesignOptions options;
  DmaParams dma;
  QpParams qp;
  SliceParams slice;
  // What the adapter reports of its links. Their times are the platform's, which sets these.
  PcieLink pcie_link;
  std::uint64_t port_rate = 100'000'000'000;

  SliceLimits slice_limits() const {
    return {static_cast<std::uint32_t>(device.max_qp), static_cast<std::uint32_t>(device.max_cq),
            static_cast<std::uint32_t>(device.max_srq), static_cast<std::uint32_t>(device.max_uar),
            static_cast<std::uint32_t>(device.max_cqe)};
  }

  void declare(ParameterTable& table) {
    device.declare(table);
    options.declare(table);
    dma.declare(table);
    qp.declare(table);
    slice.declare(table);
  }
};

}  // namespace pvrdma
