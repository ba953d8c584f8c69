#include "rtl/design/design.h"

#include <fmt/format.h>
#include <isa-l/crc64.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <system_error>

#include "model/core/input_error.h"
#include "posix/descriptor.h"
#include "rtl/design/inventory.h"
#include "rtl/design/selection.h"

namespace pvrdma::cosim {
namespace {

std::filesystem::path common_folder(const Selection& selection) {
  std::filesystem::path common = selection.sources.front().parent_path();
  const auto widen = [&common](const std::filesystem::path& folder) {
    while (*folder.lexically_relative(common).begin() == "..") common = common.parent_path();
  };
  for (const auto& [path, text] : selection.texts) widen(path.parent_path());
  std::ranges::for_each(selection.include_path, widen);
  return common;
}

/// Yosys's commands have no quoting, and Verilator expands a '$'.
std::string plain_name(const std::filesystem::path& path) {
  std::string name = path;
  const auto odd = [](unsigned char letter) {
    return letter < 0x80 && std::isalnum(letter) == 0 && letter != '/' && letter != '.' &&
           letter != '-';
  };
  std::ranges::replace_if(name, odd, '_');
  if (name.starts_with('-')) name[0] = '_';
  return name;
}

Design design_of(const Inventory& inventory) {
  const Selection selection = select_sources(inventory);
  const std::filesystem::path root = common_folder(selection);
  const auto inside = [&root](const std::filesystem::path& path) {
    return plain_name(path.lexically_relative(root));
  };
  Design design{.files_read = {inventory.lists.begin(), inventory.lists.end()},
                .verilator_options = inventory.verilator_options,
                .units = selection.units};
  const auto keep = [&design](const std::string& name, const std::filesystem::path& path,
                              const std::string& text) {
    if (!design.texts.emplace(name, text).second) {
      throw InputError(
          fmt::format("rename '{}': the tools would know two files as '{}'", path.string(), name));
    }
    design.files_read.push_back(path);
  };
  for (const auto& [path, text] : selection.texts) keep(inside(path), path, text);
  for (const std::filesystem::path& waiver : inventory.waivers) {
    const std::string name =
        fmt::format("{}-{}", design.verilator_options.size(), plain_name(waiver.filename()));
    keep(name, waiver, posix::read_file(waiver));
    design.verilator_options.push_back(name);
  }
  for (const auto& folder : selection.include_path)
    design.arguments.push_back("-I" + inside(folder));
  for (const std::string& define : inventory.defines) design.arguments.push_back("-D" + define);
  for (const auto& source : selection.sources) design.arguments.push_back(inside(source));
  return design;
}

}  // namespace

Design Design::read(const std::filesystem::path& path) {
  try {
    if (!exists(path)) throw InputError("there is no such folder or file list");
    if (!is_directory(path) && (path.extension() == ".sv" || path.extension() == ".v")) {
      throw InputError("this is a source; name its folder, or a file list");
    }
    Design design = design_of(is_directory(path) ? read_rtl_folder(path) : read_file_list(path));
    design.origin = canonical(path);
    return design;
  } catch (const InputError& error) {
    throw InputError(fmt::format("RTL '{}': {}", path.string(), error.what()));
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("RTL '{}': {}", path.string(), error.what()));
  }
}

std::string Design::digest() const {
  std::vector<std::string> parts = verilator_options;
  parts.insert(parts.end(), arguments.begin(), arguments.end());
  for (const auto& [path, text] : texts) parts.insert(parts.end(), {path, text});
  return digest_of(parts);
}

std::string Design::name() const { return fmt::format("{} ({})", origin.string(), digest()); }

bool Design::draws_random_numbers() const {
  return std::ranges::any_of(texts, [](const auto& file) {
    return file.second.find("$random") != std::string::npos ||
           file.second.find("$urandom") != std::string::npos;
  });
}

void Design::copy_to(const std::filesystem::path& folder) const {
  for (const auto& [path, text] : texts) {
    create_directories((folder / path).parent_path());
    posix::write_file(folder / path, text);
  }
  for (const std::string& argument : arguments) {
    // One that holds no file is still the way to "../defs.svh".
    if (argument.starts_with("-I")) create_directories(folder / argument.substr(2));
  }
  posix::write_file(folder / ".arguments", fmt::to_string(fmt::join(arguments, "\n")));
  posix::write_file(folder / ".verilator-options",
                    fmt::to_string(fmt::join(verilator_options, "\n")));
}

std::string digest_of(const std::vector<std::string>& parts) {
  std::uint64_t crc = 0;
  for (const std::string& part : parts) {
    const std::string framed = fmt::format("{}:{}", part.size(), part);
    crc =
        crc64_ecma_refl(crc, reinterpret_cast<const unsigned char*>(framed.data()), framed.size());
  }
  return fmt::format("{:016x}", crc);
}

}  // namespace pvrdma::cosim
