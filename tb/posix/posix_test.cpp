#include <gmock/gmock.h>

#include "posix/shell_line.h"
#include "posix/subprocess.h"
#include "posix/temporary.h"
#include "tb/cli/scratch.h"

namespace pvrdma::posix {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Capture, KeepsTheStreamsApartOrInTheirOrder) {
  const std::vector<std::string> command{"sh", "-c", "echo 1; echo 2 >&2; echo 3"};
  EXPECT_THAT(capture(command, Stderr::apart), FieldsAre(true, "1\n3\n", "2\n"));
  EXPECT_THAT(capture(command, Stderr::merged), FieldsAre(true, "1\n2\n3\n", ""));
  EXPECT_THAT(capture({"./absent"}, Stderr::apart),
              FieldsAre(false, "", HasSubstr("cannot run './absent'")));
}

TEST(ShellLine, AShellReadsBackEachWord) {
  const std::string line =
      shell_line({"printf", "[%s]", "", "it's", "a b\nc", "$HOME `id` \\", "*", "~", "-n=1"});
  EXPECT_EQ(capture({"sh", "-c", line}, Stderr::merged).out,
            "[][it's][a b\nc][$HOME `id` \\][*][~][-n=1]");
}

TEST(UnnamedFile, AppearsOnlyWhenLinkedAndReplacesNothing) {
  const sim::Scratch scratch;
  const Descriptor file = unnamed_file(".");
  write_all(file.get(), "new", "the file");
  EXPECT_THAT(sim::files_in("."), IsEmpty());
  EXPECT_FALSE(link_file(file, sim::save("taken", "old")));
  EXPECT_TRUE(link_file(file, "free"));
  EXPECT_THAT((std::vector{read_file("taken"), read_file("free")}), ElementsAre("old", "new"));
}

TEST(UnnamedFile, GoesToTheTemporaryFolderIfItsOwnAllowsNone) {
  const sim::Scratch scratch;
  setenv("TMPDIR", ".", 1);
  // Like NFS, the file system of pseudo-terminals has no O_TMPFILE.
  if (geteuid() != 0) GTEST_SKIP() << "only root gets past the permissions of /dev/pts";
  const Descriptor file = unnamed_file("/dev/pts");
  write_all(file.get(), "text", "the file");
  EXPECT_EQ(read_file(file.path()), "text");
  EXPECT_THAT(sim::files_in("."), IsEmpty());
}

}  // namespace
}  // namespace pvrdma::posix
