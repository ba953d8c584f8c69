#include "posix/temporary.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace pvrdma::posix {

Descriptor unnamed_file(const std::filesystem::path& folder) {
  const int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0 || errno != EOPNOTSUPP) {
    return Descriptor(checked(file, "create a file in '" + folder.string() + "'"));
  }
  const TemporaryFolder brief;
  const std::string name = brief.path() / "file";
  return Descriptor(checked(open(name.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR),
                            "create '" + name + "'"));
}

bool link_file(const Descriptor& file, const std::filesystem::path& name) {
  return linkat(AT_FDCWD, file.path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

Descriptor memory_file() {
  return Descriptor(checked(memfd_create("pvrdma-sim", MFD_CLOEXEC), "create a file in memory"));
}

TemporaryFolder::TemporaryFolder() {
  std::string name = absolute(std::filesystem::temp_directory_path() / "pvrdma-sim.XXXXXX");
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, "create '" + name + "'");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) remove_all(path_, ignored);
}

}  // namespace pvrdma::posix
