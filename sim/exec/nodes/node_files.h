#pragma once

// The files and the environment by which programs find the adapter and the other nodes.

#include <map>
#include <span>
#include <string>

#include "sim/exec/nodes/address.h"

namespace pvrdma::exec {

/// The run's own files, as the programs see them.
inline constexpr const char* kRunFolder = "/dev/pvrdma";
inline constexpr const char* kVerbsDevice = "/dev/infiniband/uverbs0";
inline constexpr const char* kConnectionDevice = "/dev/infiniband/rdma_cm";
inline constexpr unsigned kVerbsMajor = 231;
inline constexpr unsigned kVerbsMinor = 192;
inline constexpr unsigned kInterfaceMtu = 4200;

/// Contents, by path.
using FileSet = std::map<std::string, std::string>;

/// Relative to /sys/class.
FileSet sysfs_of(const NodeIdentity& node);
/// What hides files of the machine, by their absolute paths.
FileSet replaced_files(std::span<const NodeIdentity> nodes);
/// Relative to the run's folder.
FileSet host_files(std::size_t nodes);
/// In this process's environment. What the user has set for MPI and UCX stays.
void set_environment();

}  // namespace pvrdma::exec
