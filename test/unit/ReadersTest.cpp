#include "verify/compile/NvccFlags.h"
#include "verify/isa/Cubin.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Sass.h"
#include "gtest/gtest.h"

using namespace fpin;
using Strings = std::vector<std::string>;

namespace {

TEST(Ptx, InnerScopesHideRegistersAndLabels) {
  auto M = llvm::cantFail(ptx::Module::parse(
      ".version 8.0\n.entry k() { .reg .b32 t; mov.b32 t, 1; { .reg .b32 t; L: "
      "mov.b32 t, 2; bra L; } L: mov.b32 t, 3; }"));
  const std::vector<ptx::Instruction> &Code = M->Functions[0].Instructions;
  EXPECT_NE(Code[0].Operands[0].Value, Code[1].Operands[0].Value);
  EXPECT_EQ(Code[0].Operands[0].Value, Code[3].Operands[0].Value);
  EXPECT_EQ(Code[2].Operands[0].Value, 1U);
}

TEST(Ptx, AnOddFunctionCostsOnlyItself) {
  auto M = llvm::cantFail(ptx::Module::parse(
      ".version 8.0\n.entry odd() { mov.b32 ?, 1; }\n.entry fine() { ret; }"));
  EXPECT_NE(M->function("odd")->Unreadable, "");
  EXPECT_EQ(M->function("fine")->Instructions.size(), 1U);
}

TEST(Ptx, OpcodesAndSpacesAreValues) {
  auto M = llvm::cantFail(ptx::Module::parse(
      ".version 8.0\n.shared .b32 s;\n.entry k() { .reg .b32 t; "
      "ld.volatile.shared::cta.b32 t, [s]; st.b32 [t], t; frobnicate t; }"));
  const std::vector<ptx::Instruction> &Code = M->Functions[0].Instructions;
  EXPECT_EQ(M->Globals["s"]->Space, StateSpace::Shared);
  EXPECT_EQ(Code[0].Code, Opcode::Ld);
  EXPECT_EQ(Code[0].Space, StateSpace::Shared);
  EXPECT_EQ(behaviourOf(Code[0]), Behaviour::Effect);
  EXPECT_EQ(Code[1].Space, StateSpace::Generic);
  EXPECT_EQ(behaviourOf(Code[1]), Behaviour::Store);
  EXPECT_EQ(Code[2].Code, Opcode::Unknown);
}

TEST(Ptx, ASiteTakesAProductAndASum) {
  auto Has = [](const std::string &Body) {
    auto M = llvm::cantFail(ptx::Module::parse(
        ".version 8.0\n.entry k() { .reg .b32 t; " + Body + " }"));
    return std::pair{hasFloatArithmetic(*M), hasProductAndSum(*M)};
  };
  EXPECT_EQ(Has("mad.lo.s32 t, t, t, t;"), std::pair(false, false));
  EXPECT_EQ(Has("add.f32 t, t, t; mul.lo.s32 t, t, t;"),
            std::pair(true, false));
  EXPECT_EQ(Has("sub.f32 t, t, t; div.full.f32 t, t, t;"),
            std::pair(true, true));
  EXPECT_EQ(Has("fma.rn.f16x2 t, t, t, t;"), std::pair(true, true));
  EXPECT_EQ(Has("mov.b32 ?, 1;"), std::pair(true, true));
}

TEST(Ptx, InternalNamesLoseTheirHashes) {
  EXPECT_EQ(ptx::stableName("_ZN33_GLOBAL__N__9abd307d_4_n_cu__Z1fv1kEPf"),
            "_ZN12_GLOBAL__N_11kEPf");
  EXPECT_EQ(ptx::stableName("__nv_static_22__9abd307d_4_n_cu__Z1fv__Z1sPf"),
            "_Z1sPf");
}

TEST(Sass, TellsWhatAHalfFmaStandsFor) {
  sass::Listing Code("k:\n/*0*/ HFMA2.MMA R3, -RZ, RZ, 0, 0 ;\n/*1*/ HFMA2.MMA "
                     "R1, R2, 1, 1, -R1 ;\n"
                     "/*2*/ HFMA2.MMA R1, R2, R3, -RZ ;\n/*3*/ HFMA2 R0, "
                     "R0.H0_H0, R1.H0_H0, R2.H0_H0 ;\n"
                     "/*4*/ @!P0 FMUL.FTZ.D2 R9, R0, R9 ;\n");
  using enum sass::Arithmetic;
  std::vector<sass::Arithmetic> Kinds;
  Kinds.reserve(Code.Instructions.size());
  for (const sass::Instruction &I : Code.Instructions)
    Kinds.push_back(I.arithmetic());
  EXPECT_EQ(Kinds, (std::vector{None, Add, Multiply, Fma, Multiply}));
}

TEST(Sass, ReadsBothHalvesOfADualIssue) {
  sass::Listing Code(
      "k:\n/*0*/ { FMUL R1, R2, R3 ;\n/*8*/ FFMA R0, R1, R2, R4 }\n");
  ASSERT_EQ(Code.Instructions.size(), 2U);
  EXPECT_EQ(Code.Instructions[0].arithmetic(), sass::Arithmetic::Multiply);
  EXPECT_EQ(Code.Instructions[1].arithmetic(), sass::Arithmetic::Fma);
}

TEST(Cubin, RefusesOtherBytes) {
  EXPECT_FALSE(llvm::expectedToOptional(Cubin::parse("not an ELF file")));
}

TEST(NvccFlags, KeepsOnlyWhatShapesDeviceCode) {
  NvccFlags Parsed = llvm::cantFail(NvccFlags::parse(
      Strings{"-O3", "-c", "a.cu", "-o", "a.o", "-Xcompiler", "-o", "-dc",
              "-gencode=arch=compute_80,code=[sm_86,compute_80]"},
      "/"));
  EXPECT_EQ(Parsed.Flags, (Strings{"-O3", "-Xcompiler", "-o", "-rdc=true"}));
  EXPECT_EQ(Parsed.Architectures,
            (std::vector<Architecture>{{"compute_80", "sm_86"}}));
  EXPECT_EQ(Parsed.WithoutMachineCode, Strings{"compute_80"});
}

} // namespace
