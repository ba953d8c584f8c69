#pragma once

// These throw std::system_error.

#include <filesystem>
#include <utility>

#include "posix/descriptor.h"

namespace pvrdma::posix {

/// A file with no name, of which nothing is left however the program ends. It is on the file system
/// of `folder` if that allows such files, and otherwise, as with NFS, in the temporary folder.
Descriptor unnamed_file(
    const std::filesystem::path& folder = std::filesystem::temp_directory_path());

/// Gives an unnamed file a name, at once and whole. False if the name is taken, or is on another
/// file system.
bool link_file(const Descriptor& file, const std::filesystem::path& name);

/// An unnamed file that needs no disk, for a program's output.
Descriptor memory_file();

/// A new folder in the temporary folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Absolute.
  const std::filesystem::path& path() const { return path_; }
  /// Returns the path, and leaves the folder there.
  std::filesystem::path release() { return std::exchange(path_, {}); }

 private:
  std::filesystem::path path_;
};

}  // namespace pvrdma::posix
