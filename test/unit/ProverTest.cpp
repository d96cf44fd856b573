// Tiny before-and-after pairs of PTX. Most are near misses that must not be
// proved.
#include "verify/prover/Prover.h"
#include "test/unit/Trials.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

struct Pair {
  const char *Name, *Old, *New;
  bool Proved;
};

class Prover : public testing::TestWithParam<Pair> {};

TEST_P(Prover, Decides) {
  auto Old = kernelWith(GetParam().Old), New = kernelWith(GetParam().New);
  ASSERT_EQ(Old->Functions[0].Unreadable + New->Functions[0].Unreadable, "");
  Contractions None;
  Subject A{*Old, Old->Functions[0], None}, B{*New, New->Functions[0], None};
  EXPECT_EQ(!prove(A, B), GetParam().Proved);
  EXPECT_EQ(!prove(B, A), GetParam().Proved);
  if (GetParam().Proved)
    EXPECT_NE(trialOf(A, B).Kind, Trial::Differs);
}

TEST(Index, MayBeWidenedButNotNarrowed) {
  auto Load = [](const std::string &Index, const std::string &Offset) {
    return "add.s32 j, n, " + Index +
           "; mul.wide.s32 w, j, 4; add.s64 w, w, in;"
           "ld.global.f32 t, [w+" +
           Offset + "]; add.f32 r, r, t;";
  };
  auto CauseOf = [](const std::string &Before, const std::string &After) {
    auto Old = kernelWith(Before), New = kernelWith(After);
    Contractions None;
    std::optional<Obstacle> Found =
        prove({*Old, Old->Functions[0], None}, {*New, New->Functions[0], None});
    return Found ? std::optional(Found->Why.Kind) : std::nullopt;
  };
  EXPECT_EQ(CauseOf(Load("2", "0"), Load("0", "8")), std::nullopt);
  EXPECT_EQ(CauseOf(Load("0", "8"), Load("2", "0")), Cause::IndexNarrowed);
  // The old version needs that sum only where p holds.
  std::string Guarded = "@!p bra over;" + Load("2", "4") + "over:";
  EXPECT_EQ(CauseOf(Guarded + Load("0", "8"), Guarded + Load("2", "0")),
            Cause::IndexNarrowed);
  // If n + 1 and n + 3 do not wrap, nor does n + 2.
  std::string Around = Load("1", "0") + Load("3", "0");
  EXPECT_EQ(CauseOf(Around + Load("0", "8"), Around + Load("2", "0")),
            std::nullopt);
}

TEST(Sign, MayMoveIntoBothArmsOfAChoice) {
  auto IsProved = [](const std::string &Chosen) {
    auto Old = kernelWith("selp.f32 t, a, b, p; neg.f32 t, t;"
                          "fma.rn.f32 r, t, c, c;"),
         New =
             kernelWith(Chosen + "selp.f32 t, t, r, p; fma.rn.f32 r, t, c, c;");
    Contractions None;
    return !prove({*Old, Old->Functions[0], None},
                  {*New, New->Functions[0], None});
  };
  EXPECT_TRUE(IsProved("neg.f32 t, a; neg.f32 r, b;"));
  EXPECT_FALSE(IsProved("neg.f32 t, a; mov.f32 r, b;"));
  EXPECT_FALSE(IsProved("neg.f32 t, b; neg.f32 r, a;"));
}

TEST(Induction, APointerThatAdvancesIsAnIndexThatCounts) {
  std::string Indexed = "L: mul.wide.s32 w, i, 4; add.s64 w, w, in;"
                        "ld.global.f32 t, [w]; add.f32 r, r, t;"
                        "add.s32 i, i, 1; setp.ne.s32 q, i, n; @q bra L;";
  auto Walk = [](const std::string &Passes, const std::string &Step) {
    return "mov.b64 w, in; add.s32 j, n, " + Passes +
           "; L: ld.global.f32 t, [w]; add.f32 r, r, t;" + Step +
           "add.s32 j, j, -1; setp.ne.s32 q, j, 0; @q bra L;";
  };
  auto IsProved = [](const std::string &Before, const std::string &After,
                     bool HasOldIndices = false) {
    auto Old = kernelWith(Before), New = kernelWith(After);
    Contractions None;
    return !prove({*Old, Old->Functions[0], None},
                  {*New, New->Functions[0], None, false, HasOldIndices});
  };
  std::string Step = "add.s64 w, w, 4;";
  EXPECT_TRUE(IsProved(Indexed, Walk("0", Step)));
  EXPECT_FALSE(IsProved(Indexed, Walk("1", Step)));
  EXPECT_FALSE(IsProved(Indexed, Walk("0", "add.s64 w, w, 8;")));
  EXPECT_FALSE(IsProved(Indexed, Walk("0", "@p " + Step)));
  EXPECT_FALSE(
      IsProved(Indexed, Walk("0", "setp.ne.s32 q, j, 7; @q add.s64 w, w, 4;")));
  // The index may wrap where the pointer does not.
  EXPECT_FALSE(IsProved(Walk("0", Step), Indexed));
  EXPECT_TRUE(IsProved(Walk("0", Step), Indexed, /*HasOldIndices=*/true));
}

TEST(Exactness, OfASumThatCannotTellHowItFused) {
  auto IsProved = [](const std::string &Before, const std::string &After) {
    auto Old = kernelWith(Before), New = kernelWith(After);
    Contractions None;
    return !prove({*Old, Old->Functions[0], None},
                  {*New, New->Functions[0], None});
  };
  std::string Product = "mul.rn.f32 t, a, b;", Twice = "add.rn.f32 r, t, t;";
  EXPECT_TRUE(IsProved(Product + Twice, Product + "fma.rn.f32 r, b, a, t;"));
  EXPECT_FALSE(IsProved(Product + Twice, Product + "fma.rn.f32 r, a, c, t;"));
  EXPECT_FALSE(IsProved(Product + "sub.rn.f32 r, t, t;",
                        Product + "neg.f32 t, t; fma.rn.f32 r, a, b, t;"));
  EXPECT_FALSE(IsProved("mul.rz.f32 t, a, b;" + Twice,
                        "mul.rz.f32 t, a, b; fma.rn.f32 r, a, b, t;"));
  // Adding zero changes only -0, which a negative scale makes of the integer 0.
  auto AddsNothing = [&](const std::string &Scale) {
    return IsProved("cvt.rn.f32.s32 t, n; mul.rn.f32 r, t, " + Scale + ";",
                    "cvt.rn.f32.s32 t, n; fma.rn.f32 r, t, " + Scale +
                        ", 0f00000000;");
  };
  EXPECT_TRUE(AddsNothing("0f40400000"));
  EXPECT_FALSE(AddsNothing("0fC0400000"));
  EXPECT_FALSE(AddsNothing("b"));
}

TEST(Exactness, AProductPlusItsRoundedSelfIsTwiceThatInEveryRange) {
  using llvm::APFloat;
  constexpr unsigned Halves = 1 << 16, Infinity = 0x7c00;
  for (unsigned Left = 0; Left < Halves; Left += 97)
    for (unsigned Right = 0; Right <= Infinity; Right += 124) {
      APFloat A(APFloat::IEEEhalf(), llvm::APInt(16, Left)),
          B(APFloat::IEEEhalf(), llvm::APInt(16, Right)), Rounded = A * B;
      A.fusedMultiplyAdd(B, Rounded, APFloat::rmNearestTiesToEven);
      ASSERT_TRUE(Rounded.isNaN() ? A.isNaN()
                                  : A.bitwiseIsEqual(Rounded + Rounded))
          << Left << " " << Right;
    }
}

TEST(Split, UnfusesThatFmaAndNoOther) {
  std::string First = "fma.rn.f32 t, a, b, c;",
              Second = "fma.rn.f32 r, t, b, a;";
  std::string Unfused = "mul.rn.f32 u, a, b; add.rn.f32 t, u, c;";
  auto Old = kernelWith(First + Second);
  const ptx::Function &F = Old->Functions[0];
  Contractions None, Split;
  auto Fma = llvm::find_if(F.Instructions, [](const ptx::Instruction &I) {
    return I.is(Opcode::Fma);
  });
  Split[Fma - F.Instructions.begin()].Kind = Contraction::Split;
  auto IsProved = [&](const std::string &Body) {
    auto New = kernelWith(Body);
    return !prove({*Old, F, Split}, {*New, New->Functions[0], None});
  };
  EXPECT_TRUE(IsProved(Unfused + Second));
  EXPECT_FALSE(IsProved(First + Second));
  EXPECT_FALSE(IsProved(Unfused + "mul.rn.f32 u, t, b; add.rn.f32 r, u, a;"));
}

constexpr const char *Loop =
    "L: fma.rn.f32 r, r, b, c; add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;";

#define MMA(A)                                                                 \
  "mov.b32 j, a; mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r, t, u, "  \
  "c}, {" A "}, {n}, {a, a, b, b};"
#define COPY "cp.async.ca.shared.global [tile], [in], 4;"
#define WGMMA                                                                  \
  "mov.f32 t, b; mov.f32 u, b; wgmma.fence.sync.aligned; "                     \
  "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r, t, u, c}, in, out, "  \
  "p, 1, 1, 0, 0; wgmma.commit_group.sync.aligned; "                           \
  "wgmma.wait_group.sync.aligned 0;"
#define TMEM(VALUE)                                                            \
  "tcgen05.st.sync.aligned.32x32b.x1.b32 [n], {" VALUE                         \
  "}; tcgen05.wait::st.sync.aligned; tcgen05.ld.sync.aligned.32x32b.x1.b32 "   \
  "{j}, [n]; tcgen05.wait::ld.sync.aligned; mov.b32 r, j;"

const std::vector<Pair> Pairs{
    {"SwappedFactors", "fma.rn.f32 r, a, b, c;", "fma.rn.f32 r, b, a, c;",
     true},
    {"SwappedAddend", "fma.rn.f32 r, a, b, c;", "fma.rn.f32 r, a, c, b;",
     false},
    {"Unfused", "fma.rn.f32 r, a, b, c;",
     "mul.rn.f32 t, a, b; add.rn.f32 r, t, c;", false},
    {"MovedNegation", "neg.f32 t, a; fma.rn.f32 r, t, b, c;",
     "neg.f32 t, b; fma.rn.f32 r, a, t, c;", true},
    {"NegatedDifferenceHasOtherZero", "sub.f32 r, a, b;",
     "sub.f32 t, b, a; neg.f32 r, t;", false},
    {"NegationUnderDirectedRounding", "neg.f32 t, a; mul.rm.f32 r, t, b;",
     "mul.rm.f32 t, a, b; neg.f32 r, t;", false},
    {"PlusZero", "", "add.f32 r, a, 0f00000000;", false},
    {"PlusNegativeZero", "", "add.f32 r, a, 0f80000000;", true},
    {"TimesOneFlushes", "", "mul.ftz.f32 r, a, 0f3F800000;", false},
    {"Flushing", "add.f32 r, a, b;", "add.ftz.f32 r, a, b;", false},
    {"Reassociated", "add.f32 t, a, b; add.f32 r, t, c;",
     "add.f32 t, b, c; add.f32 r, t, a;", false},
    {"PowerOfTwoUnderConstant",
     "shl.b32 j, n, 23; mov.b32 u, j; fma.rn.f32 r, a, u, 0f3F800000;",
     "shl.b32 j, n, 23; mov.b32 u, j; mul.rn.f32 t, a, u; add.rn.f32 r, t, "
     "0f3F800000;",
     true},
    {"DoublePowerOfTwo",
     "ld.global.f64 w, [in+16]; "
     "fma.rn.f64 w, w, 0d3FE0000000000000, 0d3FF0000000000000; "
     "st.global.f64 [out+8], w;",
     "ld.global.f64 w, [in+16]; mul.rn.f64 w, w, 0d3FE0000000000000; "
     "add.rn.f64 w, w, 0d3FF0000000000000; st.global.f64 [out+8], w;",
     true},
    {"DoubleWithAShortFraction",
     "ld.global.f64 w, [in+16]; "
     "fma.rn.f64 w, w, 0d3FE8000000000000, 0d3FF0000000000000; "
     "st.global.f64 [out+8], w;",
     "ld.global.f64 w, [in+16]; mul.rn.f64 w, w, 0d3FE8000000000000; "
     "add.rn.f64 w, w, 0d3FF0000000000000; st.global.f64 [out+8], w;",
     false},
    {"PowerOfTwoUnderVariable", "fma.rn.f32 r, a, 0f3F000000, c;",
     "mul.rn.f32 t, a, 0f3F000000; add.rn.f32 r, t, c;", false},
    {"PowerOfTwoUnderTinyConstant", "fma.rn.f32 r, a, 0f3F000000, 0f00800000;",
     "mul.rn.f32 t, a, 0f3F000000; add.rn.f32 r, t, 0f00800000;", false},
    {"SelectForBranch", "@!p bra L; add.f32 r, a, b; L:",
     "add.f32 t, a, b; selp.f32 r, t, a, p;", true},
    {"SunkOperation", "add.f32 t, a, c; add.f32 u, b, c; selp.f32 r, t, u, p;",
     "selp.f32 t, a, b, p; add.f32 r, t, c;", true},
    {"InvertedTestMissesNan", "selp.f32 r, a, b, p;",
     "setp.le.f32 q, a, b; selp.f32 r, b, a, q;", false},
    {"InvertedUnorderedTest", "selp.f32 r, a, b, p;",
     "setp.leu.f32 q, a, b; selp.f32 r, b, a, q;", true},
    {"SignedForUnsigned", "setp.lt.s32 q, n, 4; selp.f32 r, a, b, q;",
     "setp.lt.u32 q, n, 4; selp.f32 r, a, b, q;", false},
    {"GuardedStore", "@p st.global.f32 [out+4], b;",
     "st.global.f32 [out+4], b;", false},
    {"DisjointStores", "st.global.f32 [out+4], b; st.global.f32 [out+8], c;",
     "st.global.f32 [out+8], c; st.global.f32 [out+4], b;", true},
    {"StoresThatMayAlias", "st.global.f32 [in], b; st.global.f32 [out+8], c;",
     "st.global.f32 [out+8], c; st.global.f32 [in], b;", false},
    {"OverlappingStores",
     "st.global.u64 [out+8], w; st.global.f32 [out+12], c;",
     "st.global.f32 [out+12], c; st.global.u64 [out+8], w;", false},
    {"LoadPastStore", "ld.global.f32 r, [in+12]; st.global.f32 [out+4], b;",
     "st.global.f32 [out+4], b; ld.global.f32 r, [in+12];", false},
    {"LoadPastBarrier", "bar.sync 0; ld.shared.f32 r, [tile];",
     "ld.shared.f32 r, [tile]; bar.sync 0;", false},
    {"MissingBarrier", "bar.sync 0;", "", false},
    {"SharedStore", "st.shared.f32 [tile], a;", "st.shared.f32 [tile], b;",
     false},
    {"UnusedAtomic", "atom.global.add.f32 t, [in], a;", "", false},
    {"VolatileLoads",
     "ld.volatile.global.f32 t, [in]; ld.volatile.global.f32 r, [in];",
     "ld.volatile.global.f32 r, [in];", false},
    {"MergedMasks",
     "@p bra L; activemask.b32 j; bra E; L: activemask.b32 j; E: mov.b32 r, j;",
     "activemask.b32 j; mov.b32 r, j;", false},
    // ptxas folds the second of each pair, and the hardware approximates the
    // first.
    {"ReciprocalOfHiddenConstant",
     "st.shared.f32 [tile], 0f40400000; ld.shared.f32 t, [tile]; "
     "div.approx.ftz.f32 r, a, t;",
     "st.shared.f32 [tile], 0f40400000; div.approx.ftz.f32 r, a, 0f40400000;",
     false},
    {"ReciprocalOfLiteral",
     "mov.f32 t, 0f40400000; div.approx.ftz.f32 r, a, t;",
     "mul.ftz.f32 r, a, 0f3EAAAAAB;", true},
    {"LoadPastGridWait", "griddepcontrol.wait; ld.global.nc.f32 r, [in];",
     "ld.global.nc.f32 r, [in]; griddepcontrol.wait;", false},
    {"SameNameTwice",
     "{ .shared .b32 s; mov.u32 i, s; } { .shared .b32 s; mov.u32 j, s; } "
     "ld.shared.f32 r, [i];",
     "{ .shared .b32 s; mov.u32 i, s; } { .shared .b32 s; mov.u32 j, s; } "
     "ld.shared.f32 r, [j];",
     false},
    {"OneBit", "and.b32 j, n, 1; setp.eq.s32 q, j, 1; selp.f32 r, a, b, q;",
     "and.b32 j, n, 1; setp.ne.s32 q, j, 0; selp.f32 r, a, b, q;", true},
    {"TwoBits", "and.b32 j, n, 3; setp.eq.s32 q, j, 3; selp.f32 r, a, b, q;",
     "and.b32 j, n, 3; setp.ne.s32 q, j, 0; selp.f32 r, a, b, q;", false},
    {"Trap", "@p trap;", "@p ret;", false},
    {"UnknownInstruction", "frobnicate.f32 r, a;", "frobnicate.f32 r, a;",
     false},
    {"Clock", "mov.u32 j, %clock; mov.b32 r, j;",
     "mov.u32 j, %clock; mov.b32 r, j;", false},
    {"SameLoop", Loop,
     "L: add.s32 i, i, 1; fma.rn.f32 r, b, r, c; setp.ge.s32 q, i, n; @!q bra "
     "L;",
     true},
    {"LoopBound", Loop,
     "L: fma.rn.f32 r, r, b, c; add.s32 i, i, 1; setp.le.s32 q, i, n; @q bra "
     "L;",
     false},
    {"LoopStep", Loop,
     "L: fma.rn.f32 r, r, b, c; add.s32 i, i, 2; setp.lt.s32 q, i, n; @q bra "
     "L;",
     false},
    // These agree for three passes, which a fixed number of rounds would
    // accept.
    {"LateDivergence",
     "mov.f32 t, a; mov.f32 u, a; L: mov.f32 r, t; mov.f32 t, u; mov.f32 u, a; "
     "mov.f32 a, b; add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;",
     "mov.f32 t, a; mov.f32 u, a; L: mov.f32 r, t; mov.f32 t, u; mov.f32 u, a; "
     "mov.f32 a, c; add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;",
     false},
    {"EndlessLoop", "L: st.volatile.global.f32 [out], a; bra L;",
     "L: st.volatile.global.f32 [out], b; bra L;", false},
    {"UnrolledLoop",
     "L: add.f32 r, r, b; add.s32 i, i, 1; setp.lt.s32 q, i, 2; @q bra L;",
     "add.f32 t, a, b; add.f32 r, t, b;", true},
    {"UnrolledTooFar",
     "L: add.f32 r, r, b; add.s32 i, i, 1; setp.lt.s32 q, i, 2; @q bra L;",
     "add.f32 t, a, b; add.f32 u, t, b; add.f32 r, u, b;", false},
    {"MatrixProduct", MMA("i, j") "add.f32 r, r, t;",
     MMA("i, j") "add.f32 r, t, r;", true},
    {"MatrixOperands", MMA("i, j"), MMA("j, i"), false},
    {"MatrixLoadBeforeBarrier",
     "bar.sync 0; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {j}, [tile]; "
     "mov.b32 r, j;",
     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {j}, [tile]; bar.sync 0; "
     "mov.b32 r, j;",
     false},
    {"AsyncCopy", COPY "cp.async.wait_all; ld.shared.f32 r, [tile];",
     COPY "cp.async.wait_all; ld.shared.f32 t, [tile]; mov.f32 r, t;", true},
    {"AsyncCopyReadEarly", COPY "cp.async.wait_all; ld.shared.f32 r, [tile];",
     COPY "ld.shared.f32 r, [tile]; cp.async.wait_all;", false},
    {"GroupProduct", "add.f32 r, a, b;" WGMMA, "add.f32 r, b, a;" WGMMA, true},
    {"GroupAccumulator", "add.f32 r, a, b;" WGMMA, "add.f32 r, a, c;" WGMMA,
     false},
    {"GroupAccumulatorInLoop",
     "L: " WGMMA "add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;",
     "mov.f32 r, b; L: " WGMMA
     "add.s32 i, i, 1; setp.lt.s32 q, i, n; @q bra L;",
     false},
    {"GroupProductReadsSharedMemory", "st.shared.f32 [tile], a;" WGMMA,
     WGMMA "st.shared.f32 [tile], a;", false},
    {"TensorMemory", TMEM("n"), "mov.b32 i, n;" TMEM("i"), true},
    {"TensorMemoryValue", TMEM("n"), TMEM("i"), false},
    {"TensorMemoryRelease",
     "tcgen05.dealloc.cta_group::1.sync.aligned.b32 n, 32;",
     "tcgen05.dealloc.cta_group::1.sync.aligned.b32 i, 32;", false},
    {"ScaledReciprocalPlusOne",
     "selp.f32 t, 0f3E800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "fma.rn.f32 r, t, u, 0f3F800000;",
     "selp.f32 t, 0f3E800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "mul.rn.f32 t, t, u; add.rn.f32 r, t, 0f3F800000;",
     true},
    {"OddMultipleOfReciprocal",
     "selp.f32 t, 0f40400000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "fma.rn.f32 r, t, u, 0f3F800000;",
     "selp.f32 t, 0f40400000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "mul.rn.f32 t, t, u; add.rn.f32 r, t, 0f3F800000;",
     false},
    {"ReciprocalPlusZero",
     "selp.f32 t, 0f40400000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "fma.rn.f32 r, t, u, 0f00000000;",
     "selp.f32 t, 0f40400000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "mul.rn.f32 t, t, u; add.rn.f32 r, t, 0f00000000;",
     true},
    {"VanishingProductPlusZero",
     "selp.f32 t, 0f0D800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "fma.rn.f32 r, t, u, 0f00000000;",
     "selp.f32 t, 0f0D800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "mul.rn.f32 t, t, u; add.rn.f32 r, t, 0f00000000;",
     false},
    {"FlushedProductPlusZero",
     "selp.f32 t, 0f3E800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "fma.rn.ftz.f32 r, t, u, 0f00000000;",
     "selp.f32 t, 0f3E800000, 0f3F800000, p; rcp.approx.ftz.f32 u, c; "
     "mul.rn.ftz.f32 t, t, u; add.rn.ftz.f32 r, t, 0f00000000;",
     false},

    {"PowerOfEitherZero",
     "fma.rn.f32 t, a, b, 0f00000000; ex2.approx.f32 r, t;",
     "mul.rn.f32 t, a, b; ex2.approx.f32 r, t;", true},
    {"SineOfEitherZero", "fma.rn.f32 t, a, b, 0f00000000; sin.approx.f32 r, t;",
     "mul.rn.f32 t, a, b; sin.approx.f32 r, t;", false},
    {"FlippedSign", "xor.b32 t, a, 0x80000000; mul.rn.f32 r, t, b;",
     "neg.f32 t, b; mul.rn.f32 r, a, t;", true},
    {"FlippedOtherBit", "xor.b32 r, a, 0x40000000;", "neg.f32 r, a;", false},
    {"BitField", "bfe.u32 r, n, 4, 3;", "shr.u32 j, n, 4; and.b32 r, j, 7;",
     true},
    {"SignedBitField", "bfe.s32 r, n, 4, 3;", "bfe.u32 r, n, 4, 3;", false},
    {"Permutation", "prmt.b32 r, a, b, 0x7654;", "mov.f32 r, b;", true},
    {"PermutationSpreadsSign", "prmt.b32 r, a, b, 0xf654;", "mov.f32 r, b;",
     false},
    {"FactorOfZero", "fma.rn.f32 r, a, 0f00000000, b;",
     "mul.rn.f32 t, a, 0f00000000; add.rn.f32 r, t, b;", true},
    {"FactorOfLeastSize", "fma.rn.f32 r, a, 0f00000001, b;",
     "mul.rn.f32 t, a, 0f00000001; add.rn.f32 r, t, b;", false},
    {"BitsAboveAMask", "and.b32 j, n, 7; or.b32 r, j, 8;",
     "and.b32 j, n, 7; add.s32 r, j, 8;", true},
    {"BitsWithinAMask", "and.b32 j, n, 15; or.b32 r, j, 8;",
     "and.b32 j, n, 15; add.s32 r, j, 8;", false},
    {"ProductOfHalves",
     "{ .reg .b16 g, h; mov.b32 {g, h}, a; cvt.f32.bf16 t, g; cvt.f32.bf16 u, "
     "h;"
     "mul.rn.f32 t, t, u; cvt.rn.bf16.f32 g, t; mov.b32 r, {g, h}; }",
     "{ .reg .b16 g, h; mov.b32 {g, h}, a; mul.rn.bf16 g, g, h;"
     "mov.b32 r, {g, h}; }",
     true},
    {"ProductWithAWiderConstant",
     "{ .reg .b16 g, h; mov.b32 {g, h}, a; cvt.f32.bf16 t, g;"
     "mul.rn.f32 t, t, 0f3F818000; cvt.rn.bf16.f32 g, t; mov.b32 r, {g, h}; }",
     "{ .reg .b16 g, h, k; mov.b32 {g, h}, a; mov.b16 k, 0x3F82;"
     "mul.rn.bf16 g, g, k; mov.b32 r, {g, h}; }",
     false},
    {"WidenedValue",
     "add.s32 j, n, 1; cvt.s64.s32 w, j; st.global.u64 [out+8], w;",
     "cvt.s64.s32 w, n; add.s64 w, w, 1; st.global.u64 [out+8], w;", false},
    {"LocalStoreOfWhatIsThere",
     "mul.wide.s32 w, n, 4; st.local.f32 [0], a; st.local.f32 [4], b;"
     "st.local.f32 [0], a; ld.local.f32 r, [w];",
     "mul.wide.s32 w, n, 4; st.local.f32 [0], a; st.local.f32 [4], b;"
     "ld.local.f32 r, [w];",
     true},
    {"LocalStoreOfWhatWasThere",
     "mul.wide.s32 w, n, 4; st.local.f32 [0], a; st.local.f32 [w], b;"
     "st.local.f32 [0], a; ld.local.f32 r, [w];",
     "mul.wide.s32 w, n, 4; st.local.f32 [0], a; st.local.f32 [w], b;"
     "ld.local.f32 r, [w];",
     false},
};

INSTANTIATE_TEST_SUITE_P(Pairs, Prover, testing::ValuesIn(Pairs),
                         [](const auto &Info) { return Info.param.Name; });

TEST(Prover, ANanPayloadIsNoWitness) {
  auto Old = kernelWith("mov.f32 r, 0f7FC00000;"),
       New = kernelWith("mov.f32 r, 0f7FFFFFFF;");
  Contractions None;
  EXPECT_NE(
      trialOf({*Old, Old->Functions[0], None}, {*New, New->Functions[0], None})
          .Kind,
      Trial::Differs);
}

TEST(Prover, TakesWhatPtxasFused) {
  auto Loose = kernelWith("mul.f32 t, a, b; sub.f32 r, c, t;");
  auto Explicit = kernelWith("neg.f32 t, a; fma.rn.f32 r, t, b, c;");
  unsigned Sum = Loose->Functions[0].Instructions.size() - 3;
  Contractions None, Made;
  Subject Old{*Loose, Loose->Functions[0], Made},
      New{*Explicit, Explicit->Functions[0], None};
  EXPECT_TRUE(prove(Old, New));
  EXPECT_EQ(trialOf(Old, New).Found.Cause, "which product fuses into this sum");
  Made[Sum] = {Contraction::Fused, 1, Sum - 1};
  EXPECT_FALSE(prove(Old, New));
  Made[Sum].Kind = Contraction::Unclear;
  EXPECT_TRUE(prove(Old, New));
  EXPECT_TRUE(prove(Old, Old));
}

} // namespace
