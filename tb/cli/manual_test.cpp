// The commands in the manual, as a reader would paste them.

#include <algorithm>
#include <cctype>
#include <regex>

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

std::string shell_blocks_of(const std::string& page) {
  std::istringstream lines(load(PVRDMA_SOURCE_DIR "/" + page + ".md"));
  std::string script;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
    } else if (inside) {
      script += line + "\n";
    }
  }
  return script;
}

/// `stand_ins` are shell functions, for what the machine lacks or what would take hours.
void expect_commands_to_run(const std::string& page, const std::string& stand_ins = "") {
  const std::string script = shell_blocks_of(page);
  ASSERT_NE(script, "") << page;
  save("page.sh", "gtkwave() { ls \"$1\"; }\n" + stand_ins + "\n" + script);
  EXPECT_THAT(shell("bash -ex page.sh </dev/null"), Succeeds()) << page;
}

const std::vector<std::string> kQuickerPages{"README",        "docs/tutorial",  "docs/commands",
                                             "docs/device",   "docs/fabric",    "docs/perftest",
                                             "docs/programs", "docs/scenarios", "docs/waves"};
const std::vector<std::string> kLongerPages{
    "docs/embedding", "docs/own-rtl", "docs/verification", "docs/calibration",
    "docs/load",      "docs/studies", "docs/guests",       "docs/performance"};

std::vector<std::string> all_pages() {
  std::vector<std::string> pages{"README"};
  for (const std::string& file : files_in(PVRDMA_SOURCE_DIR "/docs")) {
    if (file.ends_with(".md")) pages.push_back("docs/" + file.substr(0, file.size() - 3));
  }
  return pages;
}

TEST(Manual, EveryPageWithCommandsHasATest) {
  std::vector<std::string> untested = all_pages();
  std::erase_if(untested, [](const std::string& page) {
    return shell_blocks_of(page).empty() || std::ranges::count(kQuickerPages, page) != 0 ||
           std::ranges::count(kLongerPages, page) != 0;
  });
  EXPECT_THAT(untested, testing::IsEmpty());
}

/// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const std::filesystem::path& page) {
  std::istringstream lines(load(page));
  std::set<std::string> anchors;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '_')
        anchor += static_cast<char>(std::tolower(letter));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(Manual, EveryLinkLeadsSomewhere) {
  const std::regex link(R"(\]\(([^):#]*)#?([^):]*)\))");
  int links = 0;
  for (const std::string& name : all_pages()) {
    const std::filesystem::path page = PVRDMA_SOURCE_DIR "/" + name + ".md";
    const std::string text = load(page);
    for (std::sregex_iterator at(text.begin(), text.end(), link), end; at != end; ++at, ++links) {
      const auto target = at->length(1) == 0 ? page : page.parent_path() / at->str(1);
      const bool found = at->length(2) == 0 ? std::filesystem::exists(target)
                                            : anchors_of(target).contains(at->str(2));
      EXPECT_TRUE(found) << name << ": " << at->str();
    }
  }
  EXPECT_GT(links, 100);
}

class SlowManual : public testing::TestWithParam<std::string> {};

TEST_P(SlowManual, ItsCommandsRun) {
  const Scratch scratch;
  setenv("XDG_CACHE_HOME", std::filesystem::current_path().c_str(), 1);
  // A checkout that is built already.
  ASSERT_THAT(shell(R"(mkdir build sim tb && cp -r "$SOURCE/sim/examples" sim &&
                       ln -s "$SOURCE/rtl" "$SOURCE/docs" . && ln -s "$SIM" sim/run &&
                       ln -s /bin/true tb/run)"),
              Succeeds());
  expect_commands_to_run(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Pages, SlowManual, testing::ValuesIn(kQuickerPages), [](const auto& page) {
  return page.param.substr(page.param.find('/') + 1);
});

TEST(LongManual, ACloneFromAGitUrlIsBuiltInstalledAndRunsTheOtherPages) {
  const Scratch scratch;
  const std::filesystem::path home = std::filesystem::current_path();
  // Of the working tree, so that changes are tested before they are committed.
  ASSERT_THAT(shell(R"(git init -q -b main origin && cd origin &&
                       git --work-tree="$SOURCE" add -A &&
                       git -c user.name=test -c user.email= commit -qm all && cd .. &&
                       git clone -q "file://$PWD/origin" clone && clone/sim/run --version)"),
              Succeeds());
  setenv("HOME", home.c_str(), 1);
  std::filesystem::current_path("clone");
  const std::string stand_ins = R"(
      sudo() { "$@" --simulate; }
      for test in ib_{write,read,send}_{lat,bw}; do eval "$test() { :; }"; done
      ib_send_lat() { cat tb/calibrate/unusual/latency-50us.txt; }
      rtl/verify/mutation/mutate.py() { command "$FUNCNAME" "$@" --sample 1; }
      tb/bench/run() { "${SIM%/*}/pvrdma-bench" "$@" --benchmark_filter=region; })";
  for (const std::string& page : kLongerPages) expect_commands_to_run(page, stand_ins);

  std::filesystem::current_path(home);
  std::filesystem::remove_all("clone");
  EXPECT_THAT(shell(".local/bin/pvrdma-sim").out, testing::HasSubstr(" 0 mismatches"));
}

}  // namespace
}  // namespace pvrdma::sim
