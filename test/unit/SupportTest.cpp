#include "support/Cache.h"
#include "support/Commit.h"
#include "support/Diff.h"
#include "support/Process.h"
#include "gtest/gtest.h"
#include <filesystem>
#include <random>

using namespace fpin;
using llvm::cantFail;

namespace {

TEST(Files, AChangeIsWrittenWholeOrNotAtAll) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  cantFail(writeFile(Scratch / "a", "old"));
  cantFail(writeFile(Scratch / "b", "edited meanwhile"));
  std::string Problem = toString(commitChanges(
      {{Scratch / "a", "old", "new"}, {Scratch / "b", "old", "new"}},
      Scratch.path()));
  EXPECT_NE(Problem.find("changed while fpin ran"), std::string::npos);
  EXPECT_EQ(cantFail(readFile(Scratch / "a")), "old");
  EXPECT_EQ(
      std::distance(std::filesystem::directory_iterator(Scratch.path()), {}),
      2);
}

TEST(Cache, ADamagedEntryIsComputedAgain) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  Cache Store(Scratch.path());
  int Calls = 0;
  auto Get = [&] {
    return cantFail(
        Store.getOrCompute("key", [&]() -> llvm::Expected<std::string> {
          return std::to_string(++Calls);
        }));
  };
  EXPECT_EQ(Get(), "1");
  EXPECT_EQ(Get(), "1");
  cantFail(writeFile(
      std::filesystem::directory_iterator(Scratch.path())->path().string(),
      "x\n1"));
  EXPECT_EQ(Get(), "2");
}

TEST(Diff, GitAppliesItToRandomEdits) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  for (unsigned Seed = 0; Seed < 40; ++Seed) {
    std::mt19937 Random(Seed);
    std::string Before = "first\n", After = "other\n";
    for (unsigned Count = Random() % 40; Count > 0; --Count) {
      std::string Line = std::to_string(Random() % 4) + "\n";
      Before += Random() % 8 ? Line : "";
      After += Random() % 8 ? Line : "";
    }
    if (Seed % 3 == 0)
      After.pop_back();
    cantFail(writeFile(Scratch / "a b", Before));
    cantFail(
        writeFile(Scratch / "patch", unifiedDiff({"", Before, After}, "a b")));
    ASSERT_EQ(cantFail(run({{"git", "apply", "patch"}, Scratch.path()})).Status,
              0)
        << Seed;
    EXPECT_EQ(cantFail(readFile(Scratch / "a b")), After);
  }
}

TEST(Process, StopsAtItsTimeLimit) {
  auto Result = run({{"sleep", "60"}, "", {}, 1});
  EXPECT_EQ(toString(Result.takeError()), "sleep did not finish within 1 s");
}

TEST(Process, SplitsAsAShellDoes) {
  EXPECT_EQ(splitShellWords(R"(-I"a b" 'c\d' "X=\"$y\"" "" e\ f)"),
            (std::vector<std::string>{"-Ia b", "c\\d", "X=\"$y\"", "", "e f"}));
}

} // namespace
