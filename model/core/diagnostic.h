#pragma once

#include <string>

#include "model/core/time.h"

namespace pvrdma {

/// Something that a driver or the wire got wrong, which the device survived.
struct Diagnostic {
  std::string component;
  std::string name;  ///< Also the name of its counter, after "diagnostic.".
  std::string message;
  Time at = 0;
};

/// Why a run cannot be trusted or cannot go on.
struct Failure {
  std::string kind;
  std::string message;
  Time at = 0;
};

}  // namespace pvrdma
