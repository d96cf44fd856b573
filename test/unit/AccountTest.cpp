// What is read from a listing of machine code, for a few lines of PTX.
#include "verify/account/Account.h"
#include "test/unit/Kernels.h"
#include "verify/prover/Prover.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// A PTX instruction, and the machine's instructions that are filed under it.
struct Lowered {
  std::string Ptx;
  std::vector<std::string> Sass = {};
};

/// The machine has a, b and c in R1, R2 and R3, and stores R0.
struct Accounted {
  explicit Accounted(const std::vector<Lowered> &Code) {
    std::string Body, Listing = "k:\n";
    for (const Lowered &Each : Code)
      Body += "\n" + Each.Ptx + ";";
    M = kernelWith(Body);
    const ptx::Function &F = M->Functions[0];
    auto File = [&](unsigned Index, const std::string &Made) {
      Listing += llvm::formatv("//## File \"k.ptx\", line {0}\n/*0*/ {1} ;\n",
                               F.Instructions[Index].Line, Made);
    };
    constexpr unsigned FirstLoad = 3, Test = 8;
    for (unsigned At : {0, 1, 2})
      File(FirstLoad + At, llvm::formatv("LDG.E R{0}, [R8.64]", At + 1));
    File(Test, "FSETP.GT.AND P0, PT, R1, R2, PT");
    First = Test + 1;
    for (auto [At, Each] : llvm::enumerate(Code))
      for (const std::string &Made : Each.Sass)
        File(First + At, Made);
    File(First + Code.size(), "STG.E [R8.64], R0");
    Read = accountFor(*M, F, sass::Listing(Listing), Cubin());
  }

  std::unique_ptr<ptx::Module> M;
  Contractions Read;
  unsigned First = 0;
};

/// The account in words, with the instructions numbered as they are given.
std::string accountOf(const std::vector<Lowered> &Code) {
  Accounted Its(Code);
  std::string Words;
  for (unsigned At = 0; At <= Code.size(); ++At) {
    Contraction Made = Its.Read.lookup(Its.First + At);
    if (Made.Kind == Contraction::Fused)
      Words += llvm::formatv("[{0} fuses {1}{2} on the {3}]", At,
                             Made.Negated ? "negated " : "",
                             Made.Product.value_or(0) - Its.First,
                             Made.Operand ? "right" : "left");
    if (Made.Kind == Contraction::Unclear)
      Words += llvm::formatv("[{0} is unclear]", At);
    else if (!Made.Leftover.empty())
      Words += llvm::formatv("[{0} {1}]", At, Made.Leftover);
  }
  return Words;
}

bool isProved(const std::vector<Lowered> &Old,
              const std::vector<Lowered> &New) {
  Accounted A(Old), B(New);
  return !prove({*A.M, A.M->Functions[0], A.Read},
                {*B.M, B.M->Functions[0], B.Read});
}

const std::string Fused = "FFMA R0, R1, R2, R3";

TEST(Account, FusesOnEitherSide) {
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b"}, {"add.f32 r, t, c", {Fused}}}),
            "[1 fuses 0 on the left]");
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b"},
                       {"sub.f32 r, c, t", {"FFMA R0, R2, -R1, R3"}}}),
            "[1 fuses 0 on the right]");
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b"},
                       {"neg.f32 u, t"},
                       {"add.f32 r, u, c", {"FFMA R0, -R1, R2, R3"}}}),
            "[2 fuses negated 0 on the left]");
}

TEST(Account, SeesAFusionThatPtxForbids) {
  EXPECT_EQ(
      accountOf({{"mul.rn.f32 t, a, b"}, {"add.rn.f32 r, t, c", {Fused}}}),
      "[1 fuses 0 on the left]");
}

TEST(Account, ExplainsWhatOnlyChangesTheSpelling) {
  EXPECT_EQ(
      accountOf({{"mul.f32 t, a, b", {"FMUL R4, R1, -R2"}},
                 {"add.f32 r, t, c", {"MOV R5, R4", "FADD R0, R3, -R5"}}}),
      "");
  EXPECT_EQ(accountOf({{"mul.f32 r, a, 0f40000000", {"FADD R0, R1, R1"}}}), "");
  EXPECT_EQ(accountOf({{"sub.f32 t, a, c"},
                       {"setp.gt.f32 q, t, 0f00000000",
                        {"FSETP.GT.AND P1, PT, R1, R3, PT"}},
                       {"selp.f32 r, a, b, q", {"FSEL R0, R1, R2, P1"}}}),
            "");
}

TEST(Account, TakesAHalvedProductOnlyAsAnExponent) {
  auto PowerWith = [](const std::string &Halving, const std::string &Last) {
    return accountOf({{"mul.f32 t, a, b", {"FMUL R4, R1, R2", "MOV R6, R4"}},
                      {"ex2.approx.f32 u, t",
                       {"FSETP.GEU.AND P1, PT, R4, -126, PT", Halving,
                        "MUFU.EX2 R5, R4", "@!P1 FMUL R5, R5, R5"}},
                      {"add.rn.f32 r, u, t", {Last}}});
  };
  std::string Sum = "FADD R0, R5, R6";
  EXPECT_EQ(PowerWith("@!P1 FMUL.D2 R4, R1, R2", Sum), "");
  EXPECT_NE(PowerWith("@!P1 FMUL.D2 R4, R1, R3", Sum), "");
  EXPECT_NE(PowerWith("@!P1 FMUL.D4 R4, R1, R2", Sum), "");
  EXPECT_NE(PowerWith("@!P1 FMUL.D2 R4, R1, R2", "FADD R0, R5, R4"), "");
}

TEST(Account, LetsScalingGoOnlyWhereNoOperandIsSubnormal) {
  auto RootOf = [](const std::string &Addend, const std::string &Literal) {
    return accountOf(
        {{"fma.rn.f32 t, a, a, " + Addend, {"FFMA R4, R1, R1, " + Literal}},
         {"rsqrt.approx.f32 r, t", {"MUFU.RSQ R0, R4"}}});
  };
  EXPECT_EQ(RootOf("0f3F800000", "1"), "");
  EXPECT_EQ(RootOf("0fBF800000", "-1"), "[1 no MUL.F32; no SETP.LT.F32]");
}

TEST(Account, OfTwoProductsTheAddendIsRounded) {
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b"},
                       {"mul.f32 u, b, c", {"FMUL R4, R2, R3"}},
                       {"sub.f32 r, t, u", {"FFMA R0, R1, R2, -R4"}}}),
            "[2 fuses 0 on the left]");
  // The operands say so, although the product is filed under the wrong line.
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b"},
                       {"mul.f32 u, b, c", {"FMUL R4, R1, R2"}},
                       {"sub.f32 r, t, u", {"FFMA R0, -R2, R3, R4"}}}),
            "[2 fuses 1 on the right]");
}

TEST(Account, NeverGuessesAFusion) {
  // Two copies of the instruction were treated differently.
  EXPECT_EQ(accountOf({{"mul.f32 t, a, b", {"FMUL R4, R1, R2"}},
                       {"add.f32 r, t, c", {Fused, "@P0 FADD R0, R3, R4"}}}),
            "[1 is unclear]");
  // The sum has an fma, and no product to account for it.
  EXPECT_EQ(accountOf({{"add.f32 r, a, c", {Fused}}}), "[0 is unclear]");
}

TEST(Account, LeavesOverHabitsThatNobodyHasListed) {
  // A modifier that is lost, and one that is unheard of.
  EXPECT_EQ(accountOf({{"max.ftz.f32 r, a, b", {"FMNMX R0, R1, R2, !PT"}}}),
            "[0 MAX.F32(x, x); no MAX.F32.FTZ]");
  EXPECT_EQ(accountOf({{"add.f32 r, a, b", {"FADD.NOVEL R0, R1, R2"}}}),
            "[0 FADD.NOVEL(x, x); no ADD.F32]");
  // An opcode that is unheard of.
  EXPECT_EQ(accountOf({{"mov.f32 r, a", {"FNOVEL R0, R1"}}}), "[0 FNOVEL(x)]");
  // Dropping a sum with +0 keeps a -0.
  EXPECT_EQ(accountOf({{"add.f32 r, a, 0f00000000", {"MOV R0, R1"}}}),
            "[0 no ADD.F32][1 stores x]");
  // So does negating the operands of a sum in place of its result.
  EXPECT_EQ(
      accountOf({{"add.f32 t, a, b", {"FADD R0, -R1, -R2"}}, {"neg.f32 r, t"}}),
      "[0 ADD.F32(-x, -x); no ADD.F32][2 stores x]");
  // Another order of a product, which only its operands give away.
  EXPECT_NE(accountOf({{"mul.f32 t, a, b", {"FMUL R4, R2, R3"}},
                       {"mul.f32 r, t, c", {"FMUL R0, R4, R1"}}}),
            "");
}

TEST(Account, TakesAFoldedApproximationForTheConstantThatItIs) {
  std::string Power = "ex2.approx.ftz.f32 r, 0f3F000000";
  std::vector<Lowered> Folded{{Power, {"MOV R0, 0x3fb504f3"}}};
  EXPECT_FALSE(isProved(Folded, {{Power, {"MUFU.EX2 R0, 0.5"}}}));
  EXPECT_FALSE(isProved(Folded, {{Power, {"MOV R0, 0x3fb504f2"}}}));
  EXPECT_TRUE(
      isProved(Folded, {{"mov.f32 r, 0f3FB504F3", {"MOV R0, 0x3fb504f3"}}}));
}

TEST(Account, DoesNotTakeTheSignOfAFoldedFactor) {
  auto Times = [](const std::string &First, const std::string &Made) {
    return std::vector<Lowered>{{First}, {"mul.f32 r, t, a", {Made}}};
  };
  EXPECT_FALSE(
      isProved(Times("sin.approx.f32 t, 0f3F800000", "FMUL R0, -R1, -0.75"),
               Times("mov.f32 t, 0fBF400000", "FMUL R0, R1, -0.75")));
  EXPECT_TRUE(
      isProved(Times("ex2.approx.ftz.f32 t, 0fBED47FCC", "FMUL R0, -R1, -0.75"),
               Times("mov.f32 t, 0f3F400000", "FMUL R0, R1, 0.75")));
}

TEST(Account, FollowsArithmeticOnConstantsThatPtxasLeft) {
  auto With = [](const std::string &Made) {
    return accountOf({{"fma.rn.f32 t, 0f40000000, 0f40400000, 0f3F800000",
                       {"MOV R4, 0x40000000", "MOV R5, 0x3f800000", Made}},
                      {"add.f32 r, t, a", {"FADD R0, R4, R1"}}});
  };
  EXPECT_EQ(With("FFMA R4, R4, 3, R5"), "");
  EXPECT_NE(With("FFMA R4, R4, 3, -R5"), "");
}

TEST(Account, ACallThroughAPointerKeepsTheSavedRegisters) {
  auto HeldIn = [](const std::string &Register) {
    return accountOf(
        {{"mul.rn.f32 t, a, b",
          {"FMUL " + Register + ", R1, R2", "CALL.REL.NOINC R12 `(k)"}},
         {"add.f32 r, t, a", {"FADD R0, " + Register + ", R1"}}});
  };
  EXPECT_EQ(HeldIn("R16"), "");
  EXPECT_NE(HeldIn("R4"), "");
}

TEST(Account, KnowsWhichZeroATestGives) {
  auto Choose = [](const std::string &Zero) {
    return accountOf({{"selp.f32 r, 0f3F800000, " + Zero + ", p",
                       {"FSET.BF.GT.AND R0, R1, R2, PT"}}});
  };
  EXPECT_EQ(Choose("0f00000000"), "");
  EXPECT_EQ(Choose("0f80000000"), "[0 ONE-OR-ZERO()]");
}

TEST(Account, ProvesOnlyTheSameLeftovers) {
  std::string Min = "min.f32 t, a, 0f3F800000",
              Max = "max.f32 r, t, 0f00000000";
  std::vector<Lowered> Plain{{Min, {"FMNMX R4, R1, 1, PT"}},
                             {Max, {"FMNMX R0, RZ, R4, !PT"}}},
      Clamped{{Min}, {Max, {"FADD.SAT R0, RZ, R1"}}};
  EXPECT_TRUE(isProved(Plain, Plain));
  EXPECT_TRUE(isProved(Clamped, Clamped));
  EXPECT_FALSE(isProved(Plain, Clamped));
}

TEST(Account, DoesNotMoveTheSignOfANanThatIsRead) {
  Lowered Reader{"copysign.f32 r, u, c",
                 {"LOP3.LUT R0, R3, 0x80000000, R4, 0xb8, !PT"}};
  std::vector<Lowered> Inside{
      {"neg.f32 t, a"}, {"mul.f32 u, t, b", {"FMUL R4, -R1, R2"}}, Reader},
      Outside{{"mul.f32 t, a, b", {"FMUL R4, R1, R2"}},
              {"xor.b32 u, t, 0x80000000",
               {"LOP3.LUT R4, R4, 0x80000000, RZ, 0x3c, !PT"}},
              Reader};
  EXPECT_TRUE(isProved(Outside, Outside));
  EXPECT_FALSE(isProved(Inside, Outside));
  Inside.back() = Outside.back() = {"add.f32 r, u, c", {"FADD R0, R4, R3"}};
  EXPECT_TRUE(isProved(Inside, Outside));
}

} // namespace
