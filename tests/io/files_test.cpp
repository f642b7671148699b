#include "io/files.hpp"

#include "io/output_file.hpp"
#include "support/helpers.hpp"

namespace kikudex {
namespace {

namespace fs = std::filesystem;

std::string first_word(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

TEST(OutputFile, AppearsOnlyOnCommitAndLeavesNothingElse) {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "out.h5";
  std::ofstream(OutputFile(path, false, {}).temporary()) << "abandoned";
  EXPECT_TRUE(fs::is_empty(folder.path()));

  OutputFile output(path, false, {});
  std::ofstream(output.temporary()) << "done";
  EXPECT_FALSE(fs::exists(path));
  output.commit();
  EXPECT_EQ(first_word(path), "done");
  EXPECT_FALSE(fs::exists(output.temporary()));
}

TEST(OutputFile, OverwritingKeepsTheOldFileUntilTheNewOneIsDone) {
  const ScratchFolder folder;
  const fs::path path = folder.write("out.h5", "old");
  EXPECT_THAT([&] { check_output(path, false, {}); }, refuses_with("out.h5", "--overwrite"));
  OutputFile output(path, true, {});
  std::ofstream(output.temporary()) << "new";
  EXPECT_EQ(first_word(path), "old");
  output.commit();
  EXPECT_EQ(first_word(path), "new");
}

TEST(OutputFile, AFileThatTakesTheNameMeanwhileIsKeptAndSoIsOurs) {
  const ScratchFolder folder;
  fs::path ours;
  {
    OutputFile output(folder.path() / "out.h5", false, {});
    ours = output.temporary();
    std::ofstream(ours) << "ours";
    folder.write("out.h5", "theirs");
    EXPECT_THAT([&] { output.commit(); },
                testing::ThrowsMessage<RunError>(testing::HasSubstr(ours.string())));
  }
  EXPECT_EQ(first_word(folder.path() / "out.h5"), "theirs");
  EXPECT_EQ(first_word(ours), "ours");
}

TEST(OutputFile, AnInputIsRecognisedUnderAnyName) {
  const ScratchFolder folder;
  const std::vector inputs{folder.write("scan.h5", "precious")};
  fs::create_symlink(inputs[0], folder.path() / "soft.h5");
  fs::create_hard_link(inputs[0], folder.path() / "hard.h5");
  for (const char* name : {"./scan.h5", "soft.h5", "hard.h5"}) {
    EXPECT_THAT([&] { check_output(folder.path() / name, true, inputs); },
                refuses_with(name, "input"));
  }
}

TEST(Fingerprint, FollowsTheContentAndNotTheName) {
  const ScratchFolder folder;
  std::string text(3'000'000, 'a');
  const std::string original = fingerprint(folder.write("a", text));
  EXPECT_EQ(fingerprint(folder.write("b", text)), original);
  text[1'234'567] = 'b';
  EXPECT_NE(fingerprint(folder.write("a", text)), original);
}

}  // namespace
}  // namespace kikudex
