// What is read from a listing of machine code, for a few lines of PTX.
#include "verify/prover/PtxasChoices.h"
#include "test/unit/Kernels.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// A PTX instruction, and the machine's instructions that are filed under it.
struct Lowering {
  std::string Ptx;
  std::vector<std::string> Sass = {};
};

/// The choices in words, with the instructions numbered as they are given.
std::string choicesIn(const std::vector<Lowering> &Code) {
  std::string Body, Listing = "k:\n", Choices;
  for (const Lowering &Each : Code)
    Body += "\n" + Each.Ptx + ";";
  auto M = kernelWith(Body);
  const ptx::Function &F = M->Functions[0];
  // A store and a return follow the body.
  unsigned First = F.Instructions.size() - Code.size() - 2;
  for (auto [At, Each] : llvm::enumerate(Code))
    for (const std::string &Made : Each.Sass)
      Listing += llvm::formatv("//## File \"k.ptx\", line {0}\n/*0*/ {1} ;\n",
                               F.Instructions[First + At].Line, Made);
  Contractions Read = readContractions(*M, F, sass::Listing(Listing));
  for (unsigned At = 0; At < Code.size(); ++At) {
    auto It = Read.find(First + At);
    if (It == Read.end())
      continue;
    const Contraction &Made = It->second;
    Choices += llvm::formatv("{0} ", At);
    if (Made.Kind == Contraction::Fused)
      Choices += llvm::formatv(
          "fuses {0}{1} on the {2}", Made.Negated ? "negated " : "",
          *Made.Product - First, Made.Operand ? "right" : "left");
    else
      Choices += Made.Kind == Contraction::Scaled ? "scales by " + Made.Scale
                                                  : "is unclear";
  }
  return Choices;
}

const std::string Fma = "FFMA R0, R1, R2, R3";

TEST(PtxasChoices, FusesOnEitherSide) {
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b"}, {"add.f32 r, t, c", {Fma}}}),
            "1 fuses 0 on the left");
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b"}, {"sub.f32 r, c, t", {Fma}}}),
            "1 fuses 0 on the right");
  EXPECT_EQ(
      choicesIn(
          {{"mul.f32 t, a, b"}, {"neg.f32 u, t"}, {"add.f32 r, u, c", {Fma}}}),
      "2 fuses negated 0 on the left");
}

TEST(PtxasChoices, LeavesASumThatStayedOne) {
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b", {"FMUL R3, R1, R2"}},
                       {"add.f32 r, t, c", {"FADD R0, R3, R4"}}}),
            "");
}

TEST(PtxasChoices, OfTwoProductsTheAddendIsRounded) {
  std::string Addend = "FMUL R3, R4, R5";
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b"},
                       {"mul.f32 u, b, c", {Addend}},
                       {"sub.f32 r, t, u", {Fma}}}),
            "2 fuses 0 on the left");
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b", {Addend}},
                       {"mul.f32 u, b, c"},
                       {"sub.f32 r, t, u", {Fma}}}),
            "2 fuses 1 on the right");
}

TEST(PtxasChoices, SeesAPowerOfTwoFoldedIn) {
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b", {"FMUL.D2 R0, R1, R2"}},
                       {"mul.f32 r, t, 0f3F000000"}}),
            "0 scales by D2");
}

TEST(PtxasChoices, NeverGuesses) {
  // Neither product is seen to be the addend.
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b"},
                       {"mul.f32 u, b, c"},
                       {"sub.f32 r, t, u", {Fma}}}),
            "2 is unclear");
  // Two copies of the instruction were treated differently.
  EXPECT_EQ(choicesIn({{"mul.f32 t, a, b"},
                       {"add.f32 r, t, c", {Fma, "FADD R0, R3, R4"}}}),
            "1 is unclear");
  EXPECT_EQ(choicesIn({{"mul.f32 r, a, b",
                        {"FMUL.D2 R0, R1, R2", "FMUL R0, R1, R2"}}}),
            "0 is unclear");
  // The sum has an fma, and no product to account for it.
  EXPECT_EQ(choicesIn({{"add.f32 r, a, c", {Fma}}}), "0 is unclear");
}

} // namespace
