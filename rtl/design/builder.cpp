#include "rtl/design/builder.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <system_error>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "posix/descriptor.h"
#include "posix/subprocess.h"
#include "posix/temporary.h"
#include "rtl/design/ports.h"
#include "rtl_recipes.h"

namespace pvrdma::cosim {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kEntry = "pvrdma_loaded_rtl";
constexpr const char* kVerilatorFlags =
    "--cc --top-module pvrdma_slice --Mdir .verilated -O3 --assert --no-timing -Wno-fatal "
    "-Wno-lint -Wno-style -Werror-MODDUP ";
// Higher levels take longer to compile than they save in a regression.
constexpr const char* kCompilerFlags =
    "-std=c++20 -O1 -w -s -shared -fPIC -fno-semantic-interposition -DVL_TIME_CONTEXT -DVM_TRACE=1";

Words split_words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::set<std::filesystem::path> files_of_type(const std::filesystem::path& folder,
                                              const char* extension) {
  std::set<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == extension) files.insert(file);
  }
  return files;
}

std::string ask_verilator(Words arguments) {
  arguments.insert(arguments.begin(), "verilator");
  return std::string(trimmed(posix::capture(arguments, posix::Stderr::apart).out));
}

void require_build_tools() {
  for (const auto& [tool, package] : {std::pair{"verilator", "verilator"}, {"c++", "g++"}}) {
    if (posix::find_program(tool)) continue;
    throw InputError(fmt::format("building it needs {}; install the package {}", tool, package));
  }
  // The model runs on the copy of Verilator's run-time library that is in this program.
  const Words version = split_words(ask_verilator({"--version"}));
  if (version.size() < 2 || version[1] != PVRDMA_VERILATOR_VERSION) {
    throw InputError(fmt::format(
        "this program was built with Verilator {}, but PATH leads to '{}'; put that version "
        "first, or build the program again",
        PVRDMA_VERILATOR_VERSION, fmt::join(version, " ")));
  }
}

class LibraryBuilder {
 public:
  LibraryBuilder(const Design& design, RtlSize size, const BuildPlaces& places)
      : design_(design),
        places_(places),
        size_(size == RtlSize::large ? "large" : "small"),
        flags_(split_words(std::string(kVerilatorFlags) +
                           (size == RtlSize::large ? PVRDMA_LARGE_RECIPE : PVRDMA_SMALL_RECIPE))),
        template_(posix::read_file(places.data / "rtl/verilator/build.cpp.in")),
        // The classes of two libraries in one process must differ in name.
        prefix_(fmt::format("V{}_{}", size_, key())) {}

  std::filesystem::path library() const {
    if (places_.cache.empty()) {
      throw InputError("its build needs a cache, and neither HOME nor XDG_CACHE_HOME is set");
    }
    std::filesystem::path library = places_.cache / "rtl" / (prefix_ + ".so");
    if (exists(library)) return library;
    require_build_tools();
    create_directories(library.parent_path());
    const posix::TemporaryFolder folder;
    design_.copy_to(folder.path());
    verilate(folder.path());
    if (places_.announce) {
      places_.announce(fmt::format("compiling the {} build of {}", size_, design_.name()));
    }
    compile(folder.path());
    // Others may be building the same, or loading it, on this machine or another.
    std::filesystem::path partial = library;
    partial += folder.path().filename();
    copy_file(folder.path() / ".verilated/library.so", partial);
    rename(partial, library);
    return library;
  }

 private:
  /// All that goes into the library.
  std::string key() const {
    Words parts = flags_;
    parts.insert(parts.end(),
                 {design_.digest(), PVRDMA_VERILATOR_VERSION, kCompilerFlags, template_});
    for (const char* folder : {"model/core", "model/slice", "rtl/cosim", "rtl/verilator"}) {
      for (const auto& header : files_of_type(places_.data / folder, ".h"))
        parts.push_back(posix::read_file(header));
    }
    for (const char* extension : {".sv", ".svh"}) {
      for (const auto& source : files_of_type(places_.data / "rtl/checker", extension))
        parts.push_back(posix::read_file(source));
    }
    return digest_of(parts);
  }

  static void run_tool(const std::filesystem::path& folder, const std::vector<Words>& parts) {
    Words command{"env", "-C", folder};
    for (const Words& part : parts) command.insert(command.end(), part.begin(), part.end());
    const posix::Captured run = posix::capture(command, posix::Stderr::merged);
    if (run.succeeded) return;
    throw InputError(fmt::format("{} cannot build it:\n{}", parts[0][0], trimmed(run.out)));
  }

  void verilate(const std::filesystem::path& folder) const {
    // A copy, since Verilator cannot take every path that an installation may have.
    std::filesystem::copy(places_.data / "rtl/checker", folder / ".checker");
    run_tool(folder, {{"verilator", "--prefix", prefix_},
                      flags_,
                      design_.verilator_options,
                      design_.arguments,
                      {"-y", ".checker", ".checker/bind_checker.svh"}});
    check_ports(posix::read_file(folder / ".verilated" / (prefix_ + ".h")));
    const std::filesystem::path dpi = folder / ".verilated" / (prefix_ + "__Dpi.h");
    if (exists(dpi) && posix::read_file(dpi).find("DPI IMPORTS") != std::string::npos) {
      throw InputError("it imports DPI functions, and only RTL is built");
    }
  }

  void compile(const std::filesystem::path& folder) const {
    const std::filesystem::path out = folder / ".verilated";
    posix::write_file(out / "library.cpp", translation_unit(out));
    const std::string include = "-I" + ask_verilator({"--getenv", "VERILATOR_ROOT"}) + "/include";
    run_tool(out, {{"c++", "-I" + places_.data.string(), include, include + "/vltstd"},
                   split_words(kCompilerFlags),
                   {"library.cpp", "-o", "library.so"}});
  }

  std::string translation_unit(const std::filesystem::path& generated) const {
    std::map<std::string, std::string> values{{"name", size_}, {"prefix", prefix_}};
    for (const auto& file : files_of_type(generated, ".cpp"))
      values["includes"] += fmt::format("#include \"{}\"\n", file.filename().string());
    for (const std::string& flag : flags_) {
      const std::size_t equals = flag.find('=');
      if (flag.starts_with("-G")) values[flag.substr(2, equals - 2)] = flag.substr(equals + 1);
    }
    // Under its own name, the function would be taken for the built-in one.
    std::string text = fmt::format("#define {}_rtl {}_rtl\n", size_, prefix_);
    std::istringstream pieces(template_);
    for (std::string piece; std::getline(pieces, piece, '@');) {
      text += piece;
      if (std::getline(pieces, piece, '@')) text += values.at(piece);
    }
    return text +
           fmt::format("extern \"C\" const void* {}() {{ return &pvrdma::cosim::{}_rtl(); }}\n",
                       kEntry, prefix_);
  }

  const Design& design_;
  const BuildPlaces& places_;
  std::string size_;
  Words flags_;
  std::string template_;
  std::string prefix_;
};

}  // namespace

std::string built_in_rtl_name() { return PVRDMA_BUILT_IN_RTL; }

const RtlBuild& load_rtl(const Design& design, RtlSize size, const BuildPlaces& places) {
  try {
    const std::filesystem::path path = LibraryBuilder(design, size, places).library();
    void* library = dlopen(absolute(path).c_str(), RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, kEntry) : nullptr;
    if (entry == nullptr) throw InputError(fmt::format("cannot load its build: {}", dlerror()));
    return *static_cast<const RtlBuild*>(reinterpret_cast<const void* (*)()>(entry)());
  } catch (const InputError& error) {
    throw InputError(fmt::format("RTL '{}': {}", design.origin.string(), error.what()));
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError(fmt::format("RTL '{}': cannot use '{}': {}", design.origin.string(),
                                 (error.path2().empty() ? error.path1() : error.path2()).string(),
                                 error.code().message()));
  }
}

}  // namespace pvrdma::cosim
