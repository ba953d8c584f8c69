#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace pvrdma::cosim {

/// A user's RTL as it was when it was read. The tools get copies of this, so that they all check
/// what the digest names, whatever is edited meanwhile.
struct Design {
  /// From a folder or a Verilator -f file. Throws InputError.
  static Design read(const std::filesystem::path& path);

  /// Of the files and options, wherever they are kept.
  std::string digest() const;
  /// The path and the digest.
  std::string name() const;
  /// Whether it may call $random or $urandom.
  bool draws_random_numbers() const;
  /// Writes the files, and the lists of arguments that verify/workspace.sh reads.
  void copy_to(const std::filesystem::path& folder) const;

  std::filesystem::path origin;
  std::vector<std::string> files_read;
  /// By their paths from the folder that holds them all.
  std::map<std::string, std::string> texts;
  /// -I, -D and then the sources, which Verilator and Yosys both take.
  std::vector<std::string> arguments;
  std::vector<std::string> verilator_options;
  std::set<std::string> units;  ///< Its modules, interfaces and packages.
};

/// Sixteen hexadecimal digits.
std::string digest_of(const std::vector<std::string>& parts);

}  // namespace pvrdma::cosim
