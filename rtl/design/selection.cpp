#include "rtl/design/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/core/input_error.h"
#include "posix/descriptor.h"
#include "rtl/design/outline.h"

namespace pvrdma::cosim {
namespace {

using Path = std::filesystem::path;

/// One name for a file, which keeps a linked file beside the link's neighbours.
Path normal(const Path& file) { return canonical(file.parent_path()) / file.filename(); }

InputError in_two_files(const std::string& what, const Path& one, const Path& other) {
  return InputError(fmt::format("{} could be '{}' or '{}'; name the one you mean in a file list",
                                what, one.string(), other.string()));
}

class Selector {
 public:
  explicit Selector(const Inventory& inventory) : inventory_(inventory) {}

  Selection select() {
    std::vector<Path> roots = required_sources();
    for (const Path& root : roots) add(root);
    need("pvrdma_slice");
    // What one file lacks, a later one may declare, so libraries come last.
    for (std::size_t i = 0; i < used_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      for (const std::string& name : file(used_[i]).outline.names) need(name);
    }
    if (!declared_in_.contains("pvrdma_slice")) {
      throw InputError("no source declares the module pvrdma_slice");
    }
    for (const Path& source : sources_) place(source);
    for (const auto& [unit, path] : declared_in_) selection_.units.insert(unit);
    order_include_path();
    return std::move(selection_);
  }

 private:
  struct File {
    std::string text;
    Outline outline;
    std::vector<Path> headers;
  };

  File& file(const Path& path) {
    const auto [found, is_new] = files_.try_emplace(path);
    if (is_new) {
      found->second.text = posix::read_file(path);
      found->second.outline = outline_of(found->second.text);
    }
    return found->second;
  }

  /// Sorts the others into `libraries_`.
  std::vector<Path> required_sources() {
    std::set<Path> included_names;
    for (const Inventory::Source& source : inventory_.sources) {
      for (const std::string& name : file(normal(source.path)).outline.includes)
        included_names.insert(Path(name).filename());
    }
    std::vector<Path> required;
    for (const Inventory::Source& source : inventory_.sources) {
      const Path path = normal(source.path);
      const Outline& outline = file(path).outline;
      // Nothing refers by name to a bind statement, or to a file of macros and types.
      const bool unnamed =
          outline.binds || (outline.units.empty() && !included_names.contains(path.filename()));
      if (!source.library || (unnamed && !inventory_.ordered)) {
        required.push_back(path);
      } else {
        for (const std::string& unit : outline.units) libraries_[unit].push_back(path);
      }
    }
    if (!inventory_.ordered) {
      // Macros reach only the files that follow them.
      std::ranges::stable_sort(required, {}, [this](const Path& path) {
        return std::pair(!file(path).outline.units.empty(), !path.string().ends_with("_pkg.sv"));
      });
    }
    return required;
  }

  void need(const std::string& unit) {
    const auto offers = libraries_.find(unit);
    if (offers == libraries_.end() || declared_in_.contains(unit)) return;
    const Path& first = offers->second.front();
    for (const Path& other : offers->second) {
      if (!inventory_.ordered && file(other).text != file(first).text) {
        throw in_two_files(unit, first, other);
      }
    }
    add(first);
  }

  void add(const Path& source) {
    sources_.push_back(source);
    use(source, source);
  }

  void use(const Path& path, const Path& source) {
    File& used = file(path);
    if (!selection_.texts.emplace(path, used.text).second) return;
    used_.push_back(path);
    for (const std::string& unit : used.outline.units) declared_in_.emplace(unit, source);
    for (const std::string& name : used.outline.includes) {
      // One that is missing may be in a branch that is not taken. If not, Verilator will say so.
      const std::optional<Path> folder = folder_with(name, path.parent_path());
      if (!folder) continue;
      const Path header = normal(*folder / name);
      const Path& earlier = headers_.emplace(name, header).first->second;
      if (earlier != header) throw in_two_files('"' + name + '"', earlier, header);
      include_folders_.insert(*folder);
      included_.insert(header);
      used.headers.push_back(header);
      use(header, source);
    }
  }

  std::optional<Path> folder_with(const std::string& name, const Path& beside) const {
    const auto has = [&name](const Path& folder) { return is_regular_file(folder / name); };
    const auto listed = std::ranges::find_if(inventory_.include_path, has);
    if (listed != inventory_.include_path.end()) return *listed;
    if (has(beside)) return beside;
    std::optional<Path> found;
    for (const Path& folder : inventory_.other_folders) {
      if (!has(folder)) continue;
      if (found && !equivalent(*found / name, folder / name)) {
        throw in_two_files('"' + name + '"', *found / name, folder / name);
      }
      found = folder;
    }
    return found;
  }

  void place(const Path& source) {
    if (!inventory_.ordered && included_.contains(source)) return;
    if (!placed_.insert(source).second) return;
    std::set<Path> seen;
    place_packages_of(source, seen);
    selection_.sources.push_back(source);
  }

  void place_packages_of(const Path& path, std::set<Path>& seen) {
    if (!seen.insert(path).second) return;
    for (const std::string& scope : file(path).outline.scopes) {
      if (declared_in_.contains(scope)) place(declared_in_.at(scope));
    }
    for (const Path& header : file(path).headers) place_packages_of(header, seen);
  }

  void order_include_path() {
    for (const Path& folder : inventory_.include_path) {
      if (include_folders_.erase(folder) != 0) selection_.include_path.push_back(folder);
    }
    std::ranges::copy(include_folders_, std::back_inserter(selection_.include_path));
  }

  const Inventory& inventory_;
  std::map<Path, File> files_;
  std::map<std::string, std::vector<Path>> libraries_;
  std::map<std::string, Path> declared_in_;
  std::map<std::string, Path> headers_;
  std::vector<Path> sources_;
  std::vector<Path> used_;
  std::set<Path> included_;
  std::set<Path> include_folders_;
  std::set<Path> placed_;
  Selection selection_;
};

}  // namespace

Selection select_sources(const Inventory& inventory) { return Selector(inventory).select(); }

}  // namespace pvrdma::cosim
