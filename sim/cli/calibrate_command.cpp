#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/core/input_error.h"
#include "posix/shell_line.h"
#include "sim/calibrate/comparison.h"
#include "sim/calibrate/guesses.h"
#include "sim/calibrate/whole_fit.h"
#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress_bar.h"

namespace pvrdma::sim {
namespace {

class CalibrateCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.rest("FILE", files_, "perftest's output, or a CSV file of measurements");
    flags.text("--out", "PRESET.toml", out_, "Where to write the fitted preset");
    flags.toggle("--check", check_, "Compare --preset with the files, and fit nothing");
    flags.texts("--system", "NAME", systems_, "Which system's rows of a CSV file to take");
    flags.text("--html", "FILE", html_, "The curves, measured and modelled");
    flags.text("--csv", "FILE", csv_, "Every point, measured and modelled");
    flags.group("System");
    flags.text("--preset", "NAME|FILE", preset_, "Where the fit starts, or what --check compares");
    flags.texts("--set", "KEY=VALUE", pins_, "Pin what is known, such as link.rate or pcie.gen");
    declare_limits(flags, limits_);
  }

  int execute() override {
    check_flags();
    if (check_ && preset_.empty()) preset_ = kDefaultPreset;
    const Preset preset = preset_.empty() ? Preset{} : read_preset(preset_);
    std::vector<std::string> inputs = files_;
    inputs.insert(inputs.end(), preset.files.begin(), preset.files.end());
    Outputs outputs(inputs);
    OutputFile* out = outputs.add(out_);
    OutputFile* html = outputs.add(html_);
    OutputFile* csv = outputs.add(csv_);

    const Comparison comparison = compare(preset);
    outputs.write(out, [&] { return comparison.preset(description()); });
    outputs.write(html, [&] { return comparison.html(); });
    outputs.write(csv, [&] { return comparison.csv(); });
    outputs.print(comparison.text());
    for (const std::string& warning : comparison.misfit_warnings()) complain("warning: " + warning);
    return outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  void check_flags() const {
    if (files_.empty()) throw InputError("calibrate needs a FILE with perftest's output");
    if (check_ && !out_.empty()) throw InputError("--check fits nothing, so it takes no --out");
    if (!check_ && out_.empty()) throw InputError("calibrate needs --out PRESET.toml, or --check");
  }

  Comparison compare(const Preset& preset) const {
    Comparison comparison{.command = command(),
                          .measured = read_measurements(files_, systems_),
                          .was_fitted = !check_};
    std::vector<Curve>& curves = comparison.measured.curves;
    const std::vector<Curve>& tails = comparison.measured.tails;
    std::vector<SampleRef> samples = samples_of(curves);
    Design& design = comparison.design;
    for (const auto& [key, value] : preset.settings) design.set(key, value, Basis::start);
    for (const std::string& pin : pins_) {
      const auto [key, value] = parse_setting(pin);
      design.set(lower_case(key), value, Basis::pinned);
    }
    take_from_banners(design, samples);
    check_runnable(samples, design.settings());
    for (const std::string& warning : comparison.measured.warnings) complain("warning: " + warning);

    if (!check_) design = fit(design, curves, tails);
    curves.insert(curves.end(), tails.begin(), tails.end());
    samples = samples_of(curves);
    comparison.modelled_ns = model_in_full(samples, design.settings(), limits_);
    const auto inlines = [](SampleRef ref) { return ref.curve->test.inline_size > 0U; };
    if (design.text_of("option.inline") == "off" && std::ranges::any_of(samples, inlines)) {
      complain("warning: the measurements inline small messages, but option.inline is off");
    }
    return comparison;
  }

  Design fit(const Design& start, std::vector<Curve>& curves,
             const std::vector<Curve>& tails) const {
    ProgressBar bar;
    return fit_everything(start, curves, tails, limits_,
                          [&bar](std::size_t done, std::size_t total) { bar.show(done, total); });
  }

  std::string command() const {
    std::vector<std::string> words = files_;
    if (check_) words.emplace_back("--check");
    if (!out_.empty()) words.insert(words.end(), {"--out", out_});
    for (const std::string& system : systems_) words.insert(words.end(), {"--system", system});
    if (!preset_.empty()) words.insert(words.end(), {"--preset", preset_});
    for (const std::string& pin : pins_) words.insert(words.end(), {"--set", pin});
    return "pvrdma-sim calibrate " + posix::shell_line(words);
  }

  std::string description() const {
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const std::string& file : files_) names.push_back(std::filesystem::path(file).filename());
    return fmt::format("Fitted to {}", fmt::join(systems_.empty() ? names : systems_, ", "));
  }

  std::vector<std::string> files_;
  std::vector<std::string> systems_;
  std::vector<std::string> pins_;
  std::string out_;
  std::string html_;
  std::string csv_;
  std::string preset_;
  bool check_ = false;
  ChildLimits limits_;
};

}  // namespace

std::unique_ptr<Command> make_calibrate_command() { return std::make_unique<CalibrateCommand>(); }

}  // namespace pvrdma::sim
