#pragma once

// The checks that other programs make of the RTL's source.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rtl/verify/check.h"

namespace pvrdma::cosim {

struct RtlFolders {
  std::string scripts;  ///< The project's rtl/.
  std::string source;   ///< The built-in RTL's sources, or a copy of a user's design.
};

/// Throws InputError, naming the package, if Yosys or Z3 is missing.
void require_formal_tools();

Check check_lint(const RtlFolders& folders);
/// Yosys's first error, if it cannot read the RTL for "synthesis", or for "proofs".
std::optional<std::string> yosys_parse_error(const RtlFolders& folders, const char* purpose);
Check check_synthesis(const RtlFolders& folders);
/// Reports area and the longest path. `clock`, in Hz, is only shown beside it.
Check check_cells(const RtlFolders& folders, std::uint64_t clock);
/// Only a warning if Icarus Verilog is missing.
Check check_four_states(const RtlFolders& folders);

inline constexpr auto kProofs =
    std::to_array<std::string_view>({"fifo", "doorbell_unit", "cq_unit"});
Check check_proof(const RtlFolders& folders, std::string_view proof);

}  // namespace pvrdma::cosim
