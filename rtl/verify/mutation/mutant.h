// Precompiled once and included in every mutant. C linkage lets the bench find the mutant by name.

#include "rtl/verilator/verilated_rtl.h"

namespace pvrdma::cosim {
extern "C" const RtlBuild& mutant_rtl();
}
