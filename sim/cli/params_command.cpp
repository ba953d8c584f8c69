#include <fmt/format.h>

#include <algorithm>

#include "sim/cli/commands.h"
#include "sim/cli/common_flags.h"
#include "sim/cli/outputs.h"
#include "sim/report/json.h"
#include "sim/report/table.h"

namespace pvrdma::sim {
namespace {

Table parameter_table(SystemParams params) {
  ParameterTable declared;
  params.declare(declared);
  Table table{.header = {"name", "unit", "value", "range", "meaning"}};
  for (const auto& [key, value] : params.echo()) {
    const Parameter& parameter = declared.at(without_node(key));
    table.rows.push_back(
        {key, parameter.unit_text(), value, parameter.range_text(), parameter.meaning});
  }
  return table;
}

std::string reference_page(const Table& all, const std::string& preset) {
  std::vector<std::pair<std::string, Table>> groups;
  for (Table::Row row : all.rows) {
    const std::string name = row.front().substr(0, row.front().find('.'));
    auto group = std::ranges::find(groups, name, &std::pair<std::string, Table>::first);
    if (group == groups.end()) group = groups.insert(group, {name, {.header = all.header}});
    row.front() = "`" + row.front() + "`";
    group->second.rows.push_back(row);
  }
  std::string page = fmt::format(
      "# Parameters\n\n"
      "`sim/run params --markdown docs/parameters.md` generates this page from the declarations.\n"
      "The values are those of the preset `{}`. [Commands](commands.md#parameters) shows how to "
      "set "
      "them.\n",
      preset);
  for (const auto& [name, table] : groups)
    page += fmt::format("\n## {}\n\n{}", name, table.markdown());
  return page;
}

class ParamsCommand : public Command {
 public:
  void declare(Flags& flags) override {
    request_.declare_parameters(flags);
    flags.group("Outputs ('-' is standard output)");
    flags.text("--json", "FILE", json_, "The list as JSON");
    flags.text("--csv", "FILE", csv_, "The list as CSV");
    flags.text("--markdown", "FILE", markdown_, "The list as a reference page");
  }

  int execute() override {
    const std::string preset = request_.request().preset;
    const Table table =
        parameter_table(SystemParams::from(request_.settings(kMaxNodes), kMaxNodes));
    Outputs outputs(read_preset(preset).files);
    OutputFile* json = outputs.add(json_);
    OutputFile* csv = outputs.add(csv_);
    OutputFile* markdown = outputs.add(markdown_);
    outputs.write(json, [&table] { return to_json(table, "params"); });
    outputs.write(csv, [&table] { return table.csv(); });
    outputs.write(markdown, [&] { return reference_page(table, preset); });
    if (json == nullptr && csv == nullptr && markdown == nullptr) outputs.print(table.text());
    return outputs.failed() ? kExitFailed : kExitDone;
  }

 private:
  RequestFlags request_;
  std::string json_;
  std::string csv_;
  std::string markdown_;
};

}  // namespace

std::unique_ptr<Command> make_params_command() { return std::make_unique<ParamsCommand>(); }

}  // namespace pvrdma::sim
