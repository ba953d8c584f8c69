#pragma once

#include <string>

namespace pvrdma {

struct Datapath;

/// A line for each QP, or for each with unfinished work, that ends with what it waits for.
std::string dump_qps(const Datapath& path, bool only_waiting);

}  // namespace pvrdma
