#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

/// One of perftest's flags.
struct TestFlag {
  std::string key;    ///< For --set and --vary.
  std::string names;  ///< Such as "-s,--size".
  std::string value;  ///< Its name in the help. Empty for a flag that is on or off.
  std::string help;
  /// Throws InputError.
  std::function<void(TestSpec&, const std::string&)> apply;

  std::string long_name() const { return names.substr(names.rfind("--")); }
};

const std::vector<TestFlag>& test_flags();
/// Null if there is none. The long name without its dashes is a key too.
const TestFlag* find_test_flag(const std::string& key);

}  // namespace pvrdma::sim
