#pragma once

#include <string>
#include <vector>

namespace pvrdma::waves {

struct TextFile {
  std::string path;
  std::string text;
};

/// Writes a GTKWave view and its filters, apart from any that differs from what was last written
/// there, and returns the paths of those. The view's last line, a comment, holds the checksums.
/// Throws std::runtime_error, naming the file.
std::vector<std::string> write_unless_edited(const TextFile& view,
                                             const std::vector<TextFile>& filters);

}  // namespace pvrdma::waves
