#include "matchers/cuda/ast/Chevrons.h"
#include "support/Cache.h"
#include "support/Commit.h"
#include "support/Diff.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "support/Tokens.h"
#include "llvm/ADT/StringExtras.h"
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
  bool IsWritten = false;
  std::string Problem = toString(commitChanges(
      {{Scratch / "a", "old", "new"}, {Scratch / "b", "old", "new"}},
      Scratch.path(), IsWritten));
  EXPECT_FALSE(IsWritten);
  EXPECT_NE(Problem.find("changed while fpin ran"), std::string::npos);
  EXPECT_EQ(cantFail(readFile(Scratch / "a")), "old");
  EXPECT_EQ(
      std::distance(std::filesystem::directory_iterator(Scratch.path()), {}),
      2);
}

TEST(Files, AnOldScratchFolderStaysWhileItsOwnerLives) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::filesystem::last_write_time(
      Scratch.path(),
      std::filesystem::file_time_type::clock::now() - std::chrono::days(2));
  ScratchDirectory::clearAbandoned();
  EXPECT_TRUE(std::filesystem::exists(Scratch.path()));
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

TEST(Diff, HunksGiveTheNewTextAndCutNoCharacter) {
  const std::array<std::string, 6> Pieces{"a",  "b",      "\r\n",
                                          "\n", "\u00e9", "\u00e8"};
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    std::mt19937 Random(Seed);
    std::string Before, After;
    std::set<size_t> Boundaries{0};
    for (unsigned Count = Random() % 30; Count > 0; --Count) {
      const std::string &Piece = Pieces[Random() % Pieces.size()];
      Before += Random() % 6 ? Piece : "";
      After += Random() % 6 ? Piece : Pieces[Random() % Pieces.size()];
      Boundaries.insert(Before.size());
    }
    std::string Made;
    unsigned Done = 0;
    for (const Hunk &Each : hunksOf(Before, After)) {
      ASSERT_LE(Done, Each.Old.Begin) << Seed;
      EXPECT_TRUE(Boundaries.contains(Each.Old.Begin)) << Seed;
      EXPECT_TRUE(Boundaries.contains(Each.Old.End)) << Seed;
      Made += Before.substr(Done, Each.Old.Begin - Done) + Each.New;
      Done = Each.Old.End;
    }
    EXPECT_EQ(Made + Before.substr(Done), After) << Seed;
  }
}

TEST(Serial, KeepsEveryFieldAndTellsValuesApart) {
  struct Record {
    std::map<std::string, std::vector<std::optional<int>>> Lists;
    std::set<std::pair<std::string, bool>> Pairs;
    double Number = 0;
    bool operator==(const Record &) const = default;
  };
  Record Full{{{std::string("a\0b", 3), {1, std::nullopt}}, {"", {}}},
              {{"x", true}},
              0.1};
  EXPECT_EQ(fromBytes<Record>(toBytes(Full)), Full);
  using Words = std::vector<std::string>;
  EXPECT_NE(toBytes(Words{"-DA", "B"}), toBytes(Words{"-DAB", ""}));
}

TEST(Serial, CountsFieldsOfEveryKind) {
  struct Inner {
    int First = 1, Second = 2;
    bool operator==(const Inner &) const = default;
  };
  struct Outer {
    Inner Nested;
    std::optional<Inner> Maybe = Inner();
    std::array<Inner, 2> Both;
    std::pair<std::string, Inner> Named;
    std::string Last = "usual";
    bool operator==(const Outer &) const = default;
  };
  static_assert(serial::fieldCount<Outer>() == 5);
  // No field has its initial value, so one that is skipped shows.
  Outer Changed{{3, 4}, std::nullopt, {{{5, 6}, {7, 8}}}, {"n", {9, 10}}, ""};
  EXPECT_EQ(fromBytes<Outer>(toBytes(Changed)), Changed);
}

TEST(Tokens, SkipCommentsAndKeepDirectivesAndLiteralsWhole) {
  auto Split = [](llvm::StringRef Text) {
    return llvm::join(tokensOf(Text), "|");
  };
  EXPECT_EQ(Split("a::b->c += /* x */ d<e<f>> g; // y"),
            "a|::|b|->|c|+|=|d|<|e|<|f|>|>|g|;");
  EXPECT_EQ(Split("1'000 1e-5f '\"' R\"x()\")x\" \"\"_km"),
            "1'000|1e-5f|'\"'|R\"x()\")x\"|\"\"|_km");
  EXPECT_EQ(Split("#if a /* \\\r\n b\nc\n#"), "#if a /* \\\r\n b|c|#");
  // What is not closed ends with its line, or with the text.
  EXPECT_EQ(Split("\"a (\nb /* c"), "\"a (|b");
  EXPECT_EQ(Split(llvm::StringRef("abc", 2)), "ab");
}

TEST(Chevrons, CloseInALaunchAndNowhereElse) {
  EXPECT_EQ(withChevronsClosed("k<< <1, 32>> >(y);"), "k<<< 1, 32>>> (y);");
  EXPECT_EQ(withChevronsClosed("k<3> < < < n >> 1, 32 > > > (y);"),
            "k<3> <<<   n >> 1, 32 >>>   (y);");
  for (llvm::StringRef Same : {"k<<<1, 32>>>(y);", "f(v<v<v<int> > >(3));",
                               "friend S &operator<< <v<v<T> > >(S &, T);"})
    EXPECT_EQ(withChevronsClosed(Same), Same);
}

TEST(Process, StopsAtItsTimeLimit) {
  auto Result = run({{"sleep", "60"}, "", {}, 1});
  EXPECT_EQ(toString(Result.takeError()), "sleep did not finish within 1 s");
}

TEST(Process, RunsInItsFolderAndExpandsNothing) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::string Folder = Scratch / "$(a) b=c";
  cantFail(writeFile(Folder + "/$x *", "found"));
  std::filesystem::create_symlink("/bin/cat", Folder + "/cat");
  for (const char *Program : {"cat", "./cat"})
    EXPECT_EQ(cantFail(runChecked({{Program, "$x *"}, Folder})), "found");
}

TEST(Process, TellsAMissingProgramFromOneThatFails) {
  for (const char *Folder : {"", "/"})
    for (const char *Program : {"no-such-program", "./no-such-program"}) {
      llvm::Error Failure = run({{Program}, Folder}).takeError();
      EXPECT_TRUE(Failure.isA<MissingTool>());
      EXPECT_EQ(toString(std::move(Failure)),
                std::string("cannot run ") + Program +
                    ": No such file or directory");
    }
}

TEST(Process, SplitsAsAShellDoes) {
  EXPECT_EQ(splitShellWords(R"(-I"a b" 'c\d' "X=\"$y\"" "" e\ f)"),
            (std::vector<std::string>{"-Ia b", "c\\d", "X=\"$y\"", "", "e f"}));
}

} // namespace
