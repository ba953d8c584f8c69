// The manual page and the completion, from the same declarations as the help.

#include <fmt/format.h>

#include <string_view>

#include "sim/cli/command_table.h"
#include "sim/study/test_flags.h"

namespace pvrdma::sim {
namespace {

/// For anywhere but the start of a request.
std::string troff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '-'    ? "\\-"
               : letter == '\\' ? "\\e"
               : letter == '\'' ? "\\(aq"
                                : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

std::string manual_page(const std::vector<CommandEntry>& commands) {
  std::string text = fmt::format(
      ".TH PVRDMA\\-SIM 1 \"\" \"pvrdma\\-sim " PVRDMA_VERSION
      "\"\n.SH NAME\npvrdma\\-sim \\- {}\n"
      ".SH SYNOPSIS\n.B pvrdma\\-sim\n[\\fICOMMAND\\fR [\\fIOPTIONS\\fR]]\n.SH COMMANDS\n"
      "With no command it runs the tour.\n",
      troff(kProgramSummary));
  for (const CommandEntry& entry : commands) {
    text += fmt::format(".SS {}\n{}.\n.PP\n.nf\n", entry.name, troff(entry.summary));
    for (const std::string& example : entry.examples) text += troff("pvrdma-sim " + example) + "\n";
    text += ".fi\n";
    for (const Flags::Listed& flag : entry.flags()->listed()) {
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                          troff(fmt::format("{}", fmt::join(flag.names, ", "))), troff(flag.value),
                          troff(flag.help));
    }
  }
  return text +
         ".SH EXIT STATUS\n0 when done, 1 if the simulated work or an output failed, and 2 for bad "
         "input.\n\\fBexec\\fR and \\fBguest\\fR pass on that of their command.\n"
         ".SH SEE ALSO\nThe manual, from \\fIshare/doc/pvrdma\\-sim/README.md\\fR of the "
         "installation.\n";
}

std::string bash_completion(const std::vector<CommandEntry>& commands) {
  std::string names;
  std::string cases;
  for (const CommandEntry& entry : commands) {
    std::vector<std::string> words;
    for (const Flags::Listed& flag : entry.flags()->listed()) {
      const bool is_workload = flag.names.front() == "WORKLOAD";
      if (!is_workload && !flag.names.front().starts_with('-')) continue;
      for (const std::string& word : is_workload ? test_names() : flag.names) words.push_back(word);
    }
    names += entry.name + " ";
    cases += fmt::format("    {}) words=\"{}\" ;;\n", entry.name, fmt::join(words, " "));
  }
  return fmt::format(R"sh(_pvrdma_sim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=""
  case ${{COMP_WORDS[1]}} in
{}  esac
  ((COMP_CWORD == 1)) && words="{}--help --version"
  [[ $word == -* || $COMP_CWORD -le 2 ]] || words=""
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *" -- "* ]] && words=""
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    --set | --vary) words=$("$1" params --csv - | sed '1d; s/,.*//') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _pvrdma_sim pvrdma-sim
)sh",
                     cases, names);
}

}  // namespace pvrdma::sim
