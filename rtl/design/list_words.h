#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pvrdma::cosim {

struct ListWord {
  std::string text;
  std::string place;  ///< FILE:LINE.
};

/// Splits a file list as Verilator does: without comments and quotes, and with $NAME, ${NAME} and
/// $(NAME) taken from the environment. Throws InputError.
std::vector<ListWord> words_of_list(const std::filesystem::path& list);

}  // namespace pvrdma::cosim
