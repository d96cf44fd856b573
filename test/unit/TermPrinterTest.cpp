#include "verify/prover/TermPrinter.h"
#include "test/unit/Kernels.h"
#include "verify/prover/Tracer.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// What the kernel leaves in r.
TermId resultOf(TermGraph &G, const std::string &Body) {
  auto M = kernelWith(Body);
  const ptx::Function &F = M->Functions[0];
  TraceResult T =
      traceFunction(G, *M, F, llvm::cantFail(ControlFlow::analyse(F)), {});
  EXPECT_EQ(T.Problem.Message, "");
  return G[T.Actions.back().What].Args[1];
}

std::string printed(const std::string &Body) {
  TermGraph G;
  return printTerm(G, resultOf(G, Body));
}

TEST(TermPrinter, ShowsSignsModesAndConstants) {
  EXPECT_EQ(printed("sub.f32 r, b, a;"), "global[param1 + 4] - global[param1]");
  EXPECT_EQ(printed("fma.rz.ftz.f32 r, a, 0fBF000000, 0f3DCCCCCD;"),
            "fma.rz.ftz(-global[param1], 0.5, 0.1)");
  EXPECT_EQ(printed("div.rn.f32 t, 0f3F800000, a; sqrt.rn.f32 r, t;"),
            "sqrt(1 / global[param1])");
  EXPECT_EQ(printed("ex2.approx.f32 r, a;"), "ex2.approx.f32(global[param1])");
}

TEST(TermPrinter, ShowsThreadsAndConditions) {
  EXPECT_EQ(
      printed("mov.u32 i, %tid.x; mad.lo.s32 j, i, -3, n; add.s32 r, j, -1;"),
      "param2 - 3 * tid.x - 1");
  EXPECT_EQ(
      printed("setp.lt.s32 p, n, 8; and.b32 j, n, 6; setp.ne.s32 q, j, 0; "
              "and.pred q, p, q; selp.b32 r, n, 7, q;"),
      "param2 < 8 && !((param2 & 6) == 0) ? param2 : 7");
}

TEST(TermPrinter, StaysShortWherePartsAreShared) {
  std::string Body;
  for (unsigned Step = 0; Step < 200; ++Step)
    Body += "fma.rn.f32 r, r, r, r;";
  TermGraph G;
  TermId Huge = resultOf(G, Body);
  std::string Text = printTerm(G, Huge), List;
  EXPECT_TRUE(Text.starts_with("fma(fma(..., ..., ...), ")) << Text;
  EXPECT_LE(Text.size(), 120U);
  llvm::raw_string_ostream Out(List);
  listTerms(G, Huge, Out);
  EXPECT_EQ(llvm::StringRef(List).count("\n"), 200U + 5);
}

} // namespace
