#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/input_error.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

/// A value of a TOML file, which knows where it stands. Its methods throw InputError.
struct Entry {
  enum class Kind : std::uint8_t { scalar, array, table };

  std::string key;     ///< In lower case. The items of an array have the array's.
  std::string origin;  ///< "FILE:LINE", or the flag that set it.
  Kind kind = Kind::scalar;
  std::string text;
  std::vector<Entry> children;  ///< In the order of the file.

  const Entry* find(std::string_view name) const;
  const Entry& at(std::string_view name) const;
  const std::string& scalar() const;
  /// The items of an array; anything else is its own only item.
  std::vector<Entry> items() const;
  /// Refuses anything but a table with some of these keys.
  void allow_only(const std::vector<std::string>& keys) const;

  InputError error(std::string_view cause) const;
  /// Runs `action`, adding the origin and the key to what it throws.
  template <typename Action>
  auto reading(const Action& action) const {
    try {
      return action();
    } catch (const InputError& cause) {
      if (std::string_view(cause.what()).starts_with(origin)) throw;
      throw error(key + ": " + cause.what());
    }
  }
};

inline constexpr std::size_t kLargestTomlFile = 1 << 20;
inline constexpr int kDeepestToml = 8;

/// Reads a file that must say `schema = 1`.
Entry read_toml(const std::string& path);

/// The leaves under the root's [params], by dotted name, each checked against its declaration.
std::vector<Setting> read_params(const Entry& root, std::uint32_t nodes);

/// Quoted and escaped.
std::string toml_string(std::string_view text);

}  // namespace pvrdma::sim
