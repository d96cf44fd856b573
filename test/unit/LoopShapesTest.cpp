// Loops that only one build unrolled or unswitched, and their near misses.
#include "test/unit/Kernels.h"
#include "verify/prover/Prover.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

bool haveSameEffects(const std::string &Before, const std::string &After) {
  auto Old = kernelWith(Before), New = kernelWith(After);
  Contractions None;
  Subject A{*Old, Old->Functions[0], None, false, true},
      B{*New, New->Functions[0], None, false, true};
  bool IsProved = !prove(A, B);
  EXPECT_EQ(!prove(B, A), IsProved);
  return IsProved;
}

std::string passes(unsigned Count) {
  return Count ? "mul.wide.s32 w, i, 4; add.s64 w, w, in; ld.global.f32 t, [w];"
                 "fma.rn.f32 r, r, t, c; add.s32 i, i, 1;" +
                     passes(Count - 1)
               : "";
}

std::string replaced(std::string Text, llvm::StringRef Old,
                     llvm::StringRef New) {
  return Text.replace(Text.find(Old), Old.size(), New);
}

const std::string Guard = "setp.lt.s32 q, n, 1; @q bra END;",
                  Rolled = Guard + "L:" + passes(1) +
                           "setp.lt.s32 q, i, n; @q bra L; END:";

std::string inFours(const std::string &Rest) {
  return Guard +
         "add.s32 j, n, -1; setp.lt.u32 q, j, 3; @q bra REST;"
         "and.b32 j, n, 3; sub.s32 j, n, j; L:" +
         passes(4) +
         "add.s32 j, j, -4; setp.ne.s32 q, j, 0; @q bra L;"
         "REST: and.b32 j, n, 3; setp.eq.s32 q, j, 0; @q bra END;" +
         Rest + "END:";
}

TEST(Unrolling, ByTwo) {
  std::string InTwos =
      Guard +
      "setp.eq.s32 q, n, 1; @q bra REST; and.b32 j, n, 1; sub.s32 j, n, j; L:" +
      passes(2) +
      "add.s32 j, j, -2; setp.ne.s32 q, j, 0; @q bra L;"
      "REST: and.b32 j, n, 1; setp.eq.s32 q, j, 0; @q bra END;" +
      passes(1) + "END:";
  EXPECT_TRUE(haveSameEffects(Rolled, InTwos));
  for (auto [Old, New] :
       {std::pair{"REST: and.b32 j, n, 1", "REST: mov.b32 j, 0"},
        {"setp.eq.s32 q, j, 0", "setp.ne.s32 q, j, 0"},
        {"sub.s32 j, n, j", "add.s32 j, n, j"},
        {"setp.eq.s32 q, n, 1", "setp.eq.s32 q, n, 3"},
        {"r, r, t, c", "r, r, c, t"},
        {"add.s32 i, i, 1;", "add.s32 i, i, 2;"}})
    EXPECT_FALSE(haveSameEffects(Rolled, replaced(InTwos, Old, New))) << New;
  // Without its guard, the rolled loop makes one pass where n is below 1.
  EXPECT_FALSE(haveSameEffects(replaced(Rolled, Guard, ""),
                               replaced(InTwos, Guard, "")));
  // It may leave early, which its count does not say.
  EXPECT_FALSE(haveSameEffects(
      replaced(Rolled, "setp.lt.s32 q, i, n;", "setp.lt.and.s32 q, i, n, p;"),
      InTwos));
}

TEST(Unrolling, ByFourWithEitherKindOfRest) {
  auto Unless = [](const std::string &Count) {
    return "setp.eq.s32 q, j, " + Count + "; @q bra END;" + passes(1);
  };
  std::string Loop =
      "M:" + passes(1) + "add.s32 j, j, -1; setp.ne.s32 q, j, 0; @q bra M;";
  EXPECT_TRUE(haveSameEffects(Rolled, inFours(Loop)));
  EXPECT_TRUE(
      haveSameEffects(Rolled, inFours(passes(1) + Unless("1") + Unless("2"))));
  EXPECT_FALSE(haveSameEffects(Rolled, inFours(passes(1) + Unless("1"))));
  EXPECT_FALSE(haveSameEffects(Rolled, inFours("add.s32 j, j, 1;" + Loop)));
  EXPECT_FALSE(
      haveSameEffects(Rolled, replaced(inFours(Loop), "j, 3; @q", "j, 4; @q")));
}

TEST(Unswitching, IsProvedOnBothSidesOfTheTest) {
  auto Loop = [](const std::string &Label, const std::string &Body) {
    return Label + ":" + Body +
           "add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra " + Label + ";";
  };
  std::string Test = "setp.eq.u64 p, in, out;", Add = "add.rn.f32 r, r, b;",
              Scale = "mul.rn.f32 r, r, c;",
              Inside = Test + Loop("L", "@p " + Add + "@!p " + Scale);
  auto Outside = [&](const std::string &Then, const std::string &Else) {
    return Test + "@p bra L;" + Loop("M", Else) + "bra END;" + Loop("L", Then) +
           "END:";
  };
  EXPECT_TRUE(haveSameEffects(Inside, Outside(Add, Scale)));
  EXPECT_FALSE(haveSameEffects(Inside, Outside(Add, Add)));
  EXPECT_FALSE(haveSameEffects(Inside, Outside(Scale, Scale)));
}

TEST(Induction, AVariableMayCarryItsNegative) {
  auto Clenshaw = [](const std::string &Start, const std::string &Pass) {
    return Start + "L:" + Pass +
           "mov.f32 r, t; add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;";
  };
  std::string Plain = Clenshaw(
                  "mov.f32 u, c;",
                  "neg.f32 t, u; fma.rn.f32 t, r, b, t; mov.f32 u, r;"),
              Negated = "fma.rn.f32 t, r, b, u; neg.f32 u, r;";
  EXPECT_TRUE(haveSameEffects(Plain, Clenshaw("neg.f32 u, c;", Negated)));
  EXPECT_FALSE(haveSameEffects(Plain, Clenshaw("mov.f32 u, c;", Negated)));
}

TEST(Ranges, DecideAnExtremumWithAConstant) {
  auto Under = [](const std::string &Test, const std::string &Count) {
    return Test + "@q bra END;" + Count + "cvt.rn.f32.s32 r, j; END:";
  };
  auto IsPlain = [&](const std::string &Test, const std::string &Extremum) {
    return haveSameEffects(Under(Test, "mov.b32 j, n;"), Under(Test, Extremum));
  };
  EXPECT_TRUE(IsPlain("setp.lt.s32 q, n, 1;", "max.s32 j, n, 1;"));
  EXPECT_TRUE(IsPlain("setp.lt.s32 q, n, 5;", "max.u32 j, n, 5;"));
  EXPECT_TRUE(IsPlain("setp.gt.s32 q, n, 7;", "min.s32 j, n, 7;"));
  EXPECT_FALSE(IsPlain("setp.lt.s32 q, n, 0;", "max.s32 j, n, 1;"));
  EXPECT_FALSE(IsPlain("setp.lt.u32 q, n, 1;", "max.s32 j, n, 1;"));
  EXPECT_FALSE(IsPlain("setp.gt.s32 q, n, 7;", "min.u32 j, n, 7;"));
  EXPECT_FALSE(IsPlain("setp.lt.s32 q, n, 1;", "min.s32 j, n, 1;"));
}

TEST(Ranges, RelateTheTestsOfOneInteger) {
  auto Agree = [](const std::string &Skip, const std::string &One,
                  const std::string &Other) {
    auto With = [&](const std::string &Test) {
      return Skip + "@q bra END;" + Test + "selp.f32 r, b, c, q; END:";
    };
    return haveSameEffects(With(One), With(Other));
  };
  std::string Positive = "setp.lt.s32 q, n, 1;", One = "setp.eq.s32 q, n, 1;",
              Few = "add.s32 j, n, -1; setp.lt.u32 q, j, 3;";
  EXPECT_TRUE(Agree(Positive, "setp.lt.s32 q, n, 2;", One));
  EXPECT_TRUE(Agree(Positive, "setp.lt.s32 q, n, 4;", Few));
  EXPECT_FALSE(Agree(Positive, "setp.lt.s32 q, n, 3;", One));
  EXPECT_FALSE(Agree("setp.lt.s32 q, n, 0;", "setp.lt.s32 q, n, 4;", Few));
  // They part only at the negative numbers, and only at the largest one.
  EXPECT_FALSE(Agree("setp.eq.s32 q, n, 0;", "setp.lt.s32 q, n, 2;", One));
  EXPECT_FALSE(Agree(Positive, "add.s32 j, n, 1; setp.lt.s32 q, j, 3;", One));
}

} // namespace
