#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// The document after its scripts have run, in a browser that can resolve no name.
std::string rendered(const std::string& page) {
  const Finished browser = shell(
      std::string("chromium --headless --disable-gpu --no-first-run --disable-quic --disable-sync "
                  "--disable-background-networking --disable-component-update "
                  "--host-resolver-rules='MAP * ~NOTFOUND' --enable-logging=stderr "
                  "--user-data-dir=profile --dump-dom ") +
      (geteuid() == 0 ? "--no-sandbox " : "") + "\"file://$PWD/" + page + "\"");
  EXPECT_EQ(browser.code, 0) << browser.err;
  EXPECT_THAT(browser.err, Not(HasSubstr(":CONSOLE")));
  return browser.out;
}

auto draws(const std::string& title, const std::string& series = "[1-9][0-9]*") {
  return ContainsRegex("data-drawn=\"" + series + "\"[^>]*><figcaption>" + title);
}

TEST(SlowBrowser, DrawsTheChartsOfARun) {
  const Scratch scratch;
  ASSERT_THAT(sim("run write_lat -a -n 5 --html run.html"), Succeeds());
  const std::string document = rendered("run.html");
  EXPECT_TRUE(::testing::Value(document, draws("Mean latency", "1")));
  EXPECT_TRUE(::testing::Value(document, draws("Where the time went")));
  EXPECT_TRUE(::testing::Value(document, draws("Latency distribution")));
  EXPECT_TRUE(::testing::Value(document, draws("One request")));
  EXPECT_NE(document.find("<pre>pvrdma-sim run write_lat --all --iters 5</pre>"),
            std::string::npos);
}

TEST(SlowBrowser, DrawsACurveForEachValueOfASweepAndShowsNamesAsText) {
  const Scratch scratch;
  save("s.toml",
       "schema = 1\n[[flow]]\nname = '</script><script>console.log(1)</script><b>'\n"
       "src = 0\ndst = 1\nop = 'write'\ncount = 50\ndepth = 8\n");
  ASSERT_THAT(sim("sweep s.toml --vary size=64,1KiB,4KiB --vary pcie.gen=3,4 --out d"), Succeeds());
  const std::string document = rendered("d/report.html");
  EXPECT_TRUE(::testing::Value(document, draws("Bandwidth", "2")));
  EXPECT_NE(document.find("<td>&lt;/script&gt;&lt;script&gt;console"), std::string::npos);
}

TEST(SlowBrowser, DrawsAnExplanation) {
  const Scratch scratch;
  ASSERT_THAT(sim("explain write_lat -n 5 --html e.html"), Succeeds());
  EXPECT_TRUE(::testing::Value(rendered("e.html"), draws("Effect of each change", "2")));
}

}  // namespace
}  // namespace pvrdma::sim
