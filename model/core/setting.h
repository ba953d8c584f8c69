#pragma once

#include <string>

namespace pvrdma {

/// KEY=VALUE, as `--set` takes it.
struct Setting {
  std::string key;
  std::string value;
};

}  // namespace pvrdma
