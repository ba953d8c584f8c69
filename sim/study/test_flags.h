#pragma once

// Every flag of perftest: what `run` does with it, and what it tells `calibrate`.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

/// What a flag in a pasted command line says about the figures that follow it.
enum class Bearing : std::uint8_t {
  none,          ///< Nothing that perftest's output does not say too.
  defines,       ///< Runs that differ in it are not repeats of each other.
  warns,         ///< That, and the model lacks something that may move the figures a little.
  excludes,      ///< The figures are of something that the model cannot run.
  in_cycles,     ///< Latencies are in CPU cycles, though the header says usec.
  one_way_json,  ///< The JSON file is written last for one direction of two.
};

struct TestFlag {
  std::string key;    ///< For --set and --vary. Only a modelled flag has one.
  std::string names;  ///< Such as "-s,--size".
  std::string value;  ///< Its name in the help. Empty for a flag that is on or off.
  std::string help;
  /// Of a modelled flag. Throws InputError.
  std::function<void(TestSpec&, const std::string&)> apply;
  Bearing bearing = Bearing::none;
  std::string feature;  ///< Of a refused flag: what the model lacks.
  std::string instead;  ///< Of a refused flag: what to use.
  std::string neutral;  ///< A value with which it asks for nothing, and so is not refused.

  std::string long_name() const { return names.substr(names.rfind("--")); }
  bool is_neutral(const std::string& text) const { return !neutral.empty() && text == neutral; }
  bool is_refused() const { return !feature.empty(); }
};

/// Modelled, ignored and refused.
const std::vector<TestFlag>& perftest_flags();
/// The modelled ones.
const std::vector<TestFlag>& test_flags();
/// A modelled flag, or null. The long name without its dashes is a key too.
const TestFlag* find_test_flag(const std::string& key);

}  // namespace pvrdma::sim
