// Formulas, and the launches that a launch file's entries become.
#include "tools/launches/LaunchFile.h"
#include "support/Files.h"
#include "support/Formula.h"
#include "gtest/gtest.h"
#include <set>

using namespace fpin;
using namespace llvm;

namespace {

TEST(Formula, FollowsC) {
  for (auto [Formula, Value] : {std::pair{"(n + 255) / 256", 4},
                                {"1 + 2 * 3 - 4 - 1", 2},
                                {"1 << 2 + 1", 8},
                                {"n % 7 != 0 ? min(n, 5) : 0", 5},
                                {"2 <= 2 == 3 > 4", 0},
                                {"-n + 0x10", -984}})
    EXPECT_EQ(expectedToOptional(evaluate(Formula, {{"n", 1000}})), Value)
        << Formula;
  for (const char *Formula :
       {"", "m", "1 / 0", "(1", "1 2", "1 << 62 << 1", "1.5"})
    EXPECT_FALSE(expectedToOptional(evaluate(Formula, {}))) << Formula;
}

TEST(LaunchFile, GivesEachArgumentItsBits) {
  ScratchDirectory Folder = cantFail(ScratchDirectory::create());
  cantFail(writeFile(Folder / "l.yaml", R"(version: 1
launches:
  - kernel: k
    sizes: {rows: 3}
    grid: [rows, 2]
    block: n / 2
    shared: 4 * n
    arguments:
      index: {elements: n * 100, range: [5, rows + 3]}
      half: {elements: 10, values: [1, -2]}
      tail: {same_as: half, offset: 4}
      none: null
      scale: 0.5
      n: rows * 8
)"));
  bundle::Job J;
  J.Fields = {{"index", 0, 0, 8, 1, "i32"}, {"half", 1, 0, 8, 1, "f16"},
              {"tail", 2, 0, 8, 1, "f16"},  {"none", 3, 0, 8, 1, "f32"},
              {"scale", 4, 0, 4, 0, "f32"}, {"n", 5, 0, 4, 0, "i32"}};
  LaunchFile File = cantFail(LaunchFile::read(Folder / "l.yaml"));
  bundle::Launch L =
      cantFail(declaredLaunch(*File.entriesFor("_Z1kILi2EEvv").at(0), J));
  using Numbers = std::vector<uint64_t>;
  EXPECT_EQ(L.Grid, (Numbers{3, 2, 1}));
  EXPECT_EQ(L.Block, (Numbers{12, 1, 1}));
  EXPECT_EQ(L.SharedBytes, 96U);
  EXPECT_EQ(L.Values, (Numbers{0, 0, 8, 0, 0x3f000000, 24}));
  EXPECT_EQ(L.Targets, (Numbers{1, 2, 2, 0, 0, 0}));
  EXPECT_EQ(L.Buffers[1].Bytes.view(), std::string_view("\0\x3c\0\xc0", 4));
  EXPECT_EQ(L.Buffers[1].size(), 20U);
  std::vector<int> Indices(2400);
  ASSERT_EQ(L.Buffers[0].Bytes.size(), 4 * Indices.size());
  L.Buffers[0].Bytes.view().copy(reinterpret_cast<char *>(Indices.data()),
                                 4 * Indices.size());
  EXPECT_EQ(std::set(Indices.begin(), Indices.end()), (std::set{5, 6}));
}

} // namespace
