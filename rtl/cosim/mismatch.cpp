#include "rtl/cosim/mismatch.h"

#include <fmt/core.h>

namespace pvrdma::cosim {

std::string to_string(const Mismatch& mismatch) {
  std::string text = fmt::format("stream {}: expected {}, RTL gave {}\n{}", mismatch.stream,
                                 mismatch.expected, mismatch.actual, mismatch.context);
  text.pop_back();
  return text;
}

}  // namespace pvrdma::cosim
