// What is said of a proof that failed: the reason, and the terms that part.
#include "verify/compare/Diagnosis.h"
#include "test/unit/Kernels.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

struct Change {
  const char *Name;
  std::string Old, New;
  Mismatch::KindType Kind;
  std::string Code, OldTerm, NewTerm;
  /// That of the instruction at which the new version parts, if it has one.
  std::string Mnemonic;
};

class Diagnose : public testing::TestWithParam<Change> {};

TEST_P(Diagnose, FindsWhereTheyPart) {
  const Change &Given = GetParam();
  auto Old = kernelWith(Given.Old), New = kernelWith(Given.New);
  Contractions None;
  Subject A{*Old, Old->Functions[0], None}, B{*New, New->Functions[0], None};
  std::optional<Obstacle> Failed = prove(A, B);
  ASSERT_TRUE(Failed && Failed->Traces);
  Diagnosis Seen = diagnose(A, B, *Failed->Traces);
  ASSERT_TRUE(Seen.First);
  EXPECT_EQ(Seen.First->Sides.Kind, Given.Kind);
  EXPECT_EQ(codeOf(Seen.First->Why.Kind).str(), Given.Code);
  EXPECT_EQ(Seen.First->Sides.Old.Term, Given.OldTerm);
  EXPECT_EQ(Seen.First->Sides.New.Term, Given.NewTerm);
  std::optional<unsigned> At = Seen.First->Instructions[1];
  EXPECT_EQ(At ? B.Function.Instructions[*At].Mnemonic.str() : "",
            Given.Mnemonic);
  EXPECT_EQ(Seen.Floating.has_value(), Given.Kind == Mismatch::FloatingValue);
}

std::string loopWith(const std::string &Body, const std::string &Test = "lt") {
  return "L: " + Body + "add.s32 i, i, 1; setp." + Test +
         ".s32 q, i, n; @q bra L;";
}
const std::string Accumulate = "ld.global.f32 t, [w]; fma.rn.f32 r, t, b, r;";

const std::vector<Change> Changes{
    {"LoadAddress", "ld.global.f32 t, [in+12]; add.f32 r, t, a;",
     "ld.global.f32 t, [in+16]; add.f32 r, a, t;", Mismatch::Address,
     "address-mismatch", "global[param1 + 12]", "global[param1 + 16]",
     "ld.global.f32"},
    {"StoreAddress", "st.global.f32 [out+4], b;", "st.global.f32 [out+8], b;",
     Mismatch::Address, "address-mismatch", "param0 + 4", "param0 + 8",
     "st.global.f32"},
    // The accumulators differ only because of what feeds them.
    {"AddressBehindAccumulator",
     "mov.b64 w, in;" + loopWith(Accumulate + "add.s64 w, w, 8;"),
     loopWith("mad.wide.s32 w, i, 4, in;" + Accumulate), Mismatch::Address,
     "address-mismatch",
     "global[loop1.v0]; loop1.v0 is param1, then loop1.v0 + 8",
     "global[param1 + 4 * sext(loop1.v1)]; loop1.v1 is 0, then loop1.v1 + 1",
     "ld.global.f32"},
    {"GuardOfStore", "setp.lt.s32 q, n, 4; @q st.global.f32 [out+4], b;",
     "setp.lt.s32 q, n, 5; @q st.global.f32 [out+4], b;", Mismatch::Guard,
     "guard-mismatch", "param2 < 4", "param2 < 5", "st.global.f32"},
    {"GuardOfValue", "setp.lt.s32 q, n, 4; selp.f32 r, a, b, q;",
     "setp.lt.u32 q, n, 4; selp.f32 r, a, b, q;", Mismatch::Guard,
     "guard-mismatch", "param2 < 4", "param2 <u 4", "selp.f32"},
    {"LoopCount", loopWith("add.f32 r, r, b;"),
     loopWith("add.f32 r, r, b;", "le"), Mismatch::LoopCount,
     "loop-count-mismatch",
     "loop1.v1 + 1 < param2; loop1.v1 is 0, then loop1.v1 + 1",
     "!(param2 < loop1.v1 + 1); loop1.v1 is 0, then loop1.v1 + 1", "bra"},
    {"LoopShape", loopWith(""), "", Mismatch::LoopCount, "loop-shape-mismatch",
     "loop1.v0 + 1 < param2; loop1.v0 is 0, then loop1.v0 + 1", "", ""},
    {"Unfused", "fma.rn.f32 t, a, b, c; max.f32 r, t, a;",
     "mul.rn.f32 t, a, b; add.rn.f32 t, t, c; max.f32 r, t, a;",
     Mismatch::FloatingValue, "floating-mismatch",
     "fma(global[param1], global[param1 + 4], global[param1 + 8])",
     "global[param1 + 8] + global[param1] * global[param1 + 4]", "add.rn.f32"},
    {"Reassociated", "add.f32 t, a, b; add.f32 r, t, c;",
     "add.f32 t, b, c; add.f32 r, t, a;", Mismatch::FloatingValue,
     "floating-mismatch",
     "global[param1 + 8] + (global[param1] + global[param1 + 4])",
     "global[param1] + (global[param1 + 4] + global[param1 + 8])", "add.f32"},
    {"ConstantInLoop", loopWith("mul.f32 r, r, 0f3F400000;"),
     loopWith("mul.f32 r, r, 0f3DCCCCCD;"), Mismatch::FloatingValue,
     "floating-mismatch",
     "loop1.v0 * 0.75; loop1.v0 is global[param1], then loop1.v0 * 0.75",
     "loop1.v2 * 0.1; loop1.v2 is global[param1], then loop1.v2 * 0.1",
     "mul.f32"},
    {"Integer", "add.s32 j, n, 1; mov.b32 r, j;",
     "add.s32 j, n, 2; mov.b32 r, j;", Mismatch::Value, "value-mismatch",
     "param2 + 1", "param2 + 2", "st.global.f32"},
    {"KindOfLoad", "ld.global.f32 t, [out]; add.f32 r, t, a;",
     "ld.global.lu.f32 t, [out]; add.f32 r, t, a;", Mismatch::Value,
     "value-mismatch", "global[param0]", "global.lu[param0]",
     "ld.global.lu.f32"},
    {"MissingBarrier",
     "st.shared.f32 [tile], a; bar.sync 0; ld.shared.f32 r, [tile+4];",
     "st.shared.f32 [tile], a; ld.shared.f32 r, [tile+4];", Mismatch::Effect,
     "effect-mismatch", "bar.sync(0)", "", ""},
    {"LoadPastBarrier", "bar.sync 0; ld.shared.f32 r, [tile];",
     "ld.shared.f32 r, [tile]; bar.sync 0;", Mismatch::Effect,
     "effect-mismatch", "shared[&tile]", "shared[&tile]", "ld.shared.f32"},
};

INSTANTIATE_TEST_SUITE_P(Changes, Diagnose, testing::ValuesIn(Changes),
                         [](const auto &Info) { return Info.param.Name; });

TEST(Obstacle, SaysWhatTheProverCannotRead) {
  auto CodeFor = [](const std::string &Body) {
    auto M = kernelWith(Body);
    Contractions None;
    Subject Both{*M, M->Functions[0], None};
    return codeOf(prove(Both, Both).value_or(Obstacle()).Why.Kind).str();
  };
  EXPECT_EQ(CodeFor("frobnicate.f32 r, a;"), "unknown-instruction");
  EXPECT_EQ(CodeFor("mov.u32 j, %clock;"), "unfixed-register");
  EXPECT_EQ(CodeFor("mad.rn.f32 r, a, b, c;"), "unknown-rounding");
  EXPECT_EQ(CodeFor("add.s64 w, n, w;"), "unknown-operand");
  EXPECT_EQ(CodeFor("mov.b32 ?, 1;"), "unreadable-ptx");
  EXPECT_EQ(CodeFor("@p bra B; A: mov.f32 r, b; B: @p bra A;"),
            "irreducible-loop");
}

} // namespace
