#include "waves/views.h"

#include <filesystem>

#include "waves/wave_writer.h"

namespace pvrdma::waves {

std::string view_path(const std::string& wave_path) {
  return std::filesystem::path(wave_path).replace_extension(".gtkw");
}

void write_view(const std::string&, const std::vector<SignalInfo>&, Time, Time) {}

}  // namespace pvrdma::waves
