#include "verify/account/Lowerings.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin::flow {
namespace {

/// The lowerings of several instructions, by mnemonic without `.ftz`. In them,
/// {0}, {1} and {2} are ".FTZ", "ftz" and "_ftz" if the instruction flushes.
/// Those after `~` are there only if it does not flush.
StringRef sequenceFor(StringRef Mnemonic) {
#define IS_TINY "~FSETP.GEU.AND P0, PT, |R2|, 0x00800000, PT;"
#define UNLESS_TINY(Function, Repair)                                          \
  IS_TINY "~@!P0 FMUL R2, R2, 16777216; MUFU." Function " R0, "                \
          "R2;~@!P0 " Repair
#define QUOTIENT                                                               \
  "~FSETP.GEU.AND P1, PT, |R4|, 0x00800000, PT;"                               \
  "~@!P1 FMUL R4, R4, 16777216;~@!P1 FMUL R2, R2, 16777216;"                   \
  "MUFU.RCP R8, R4; FMUL{0} R0, R2, R8"
#define ROOT_STEP                                                              \
  "DMUL R10, R8, R8; DFMA R10, R2, -R10, 1; DFMA R12, R10, 0.375, 0.5;"        \
  "DMUL R10, R8, R10; DFMA R0, R12, R10, R8;"
#define RECIPROCAL_STEPS(Of)                                                   \
  "DFMA R10, -" Of ", R8, 1; DFMA R10, R10, R10, R10; DFMA R10, R8, R10, R8;"  \
  "DFMA R8, -" Of ", R10, 1; DFMA R0, R10, R8, R10;"
#define EXTREMUM(Which)                                                        \
  "DSETP." Which ".AND P0, P1, R2, R4, PT; SEL R0, R2, R4, P0;"                \
  "FSEL R1, R3, R5, P0; @P1 IADD3 R1, R3, R5, RZ"
  return StringSwitch<StringRef>(Mnemonic)
      .Case("div.approx.f32", QUOTIENT)
      .Case("div.full.f32",
            "FSETP.GT{0}.AND P0, PT, |R4|, 0x7e800000, PT;"
            "~FSETP.GEU.AND P1, PT, |R4|, 0x00800000, PT;"
            "@P0 FMUL{0} R4, R4, 0.25; @P0 FMUL{0} R2, R2, 0.25;"
            "~@!P1 FMUL R4, R4, 16777216;"
            "~@!P1 FMUL R2, R2, 16777216;"
            "MUFU.RCP R8, R4; FMUL{0} R0, R2, R8")
      .Case("rcp.approx.f32",
            IS_TINY "~FSETP.GT.AND P1, PT, |R2|, 0x7e800000, PT;"
                    "~FSEL R8, 1, 16777216, P0;~FSEL R8, 0.25, R8, P1;"
                    "~FMUL R2, R2, R8; MUFU.RCP R0, R2;~FMUL R0, R8, R0")
      .Case("sqrt.approx.f32",
            UNLESS_TINY("SQRT", "FMUL R0, R0, 0.000244140625"))
      .Case("rsqrt.approx.f32", UNLESS_TINY("RSQ", "FMUL R0, R0, 4096"))
      .Case("lg2.approx.f32", UNLESS_TINY("LG2", "FADD R0, R0, -24"))
      .Case("ex2.approx.f32",
            "~FSETP.GEU.AND P0, PT, R2, -126, PT;~@!P0 FMUL R2, R2, 0.5;"
            "MUFU.EX2 R0, R2;~@!P0 FMUL R0, R0, R0")
      .Case("sin.approx.f32", "FMUL.RZ R2, R2, 0x3e22f983; MUFU.SIN R0, R2")
      .Case("cos.approx.f32", "FMUL.RZ R2, R2, 0x3e22f983; MUFU.COS R0, R2")
      .Case("tanh.approx.f32", "MUFU.TANH R0, R2")
      .Case("ex2.approx.f16", "MUFU.EX2.F16 R0, R2")
      .Case("ex2.approx.bf16", "MUFU.EX2.BF16 R0, R2")
      .Case("tanh.approx.f16", "MUFU.TANH.F16 R0, R2")
      .Case("tanh.approx.bf16", "MUFU.TANH.BF16 R0, R2")
      .Case("div.rn.f32",
            "MUFU.RCP R8, R4; FCHK P0, R2, R4; FFMA R9, -R4, R8, 1;"
            "FFMA R9, R8, R9, R8; FFMA R8, R2, R9, RZ; FFMA R10, -R4, R8, R2;"
            "FFMA R0, R9, R10, R8;"
            "@P0 CALL `(__cuda_sm3x_div_rn_{1}_f32_slowpath)")
      .Case(
          "rcp.rn.f32",
          "MUFU.RCP R8, R2; FFMA R9, R2, R8, -1; FADD.FTZ R9, -R9, -RZ;"
          "FFMA R0, R8, R9, R8; @P0 CALL `(__cuda_sm20_rcp_rn{2}_f32_slowpath)")
      .Case("sqrt.rn.f32",
            "MUFU.RSQ R8, R2; FMUL.FTZ R9, R2, R8; FMUL.FTZ R8, R8, 0.5;"
            "FFMA R10, -R9, R9, R2; FFMA R0, R10, R8, R9;"
            "@P0 CALL `(__cuda_sm20_sqrt_rn{2}_f32_slowpath)")
      .Case("div.rn.f64",
            "MOV R8, 0x1; MUFU.RCP64H R9, R5;"
            "FSETP.GEU.AND P0, PT, |R3|, 0x03600000, PT;" RECIPROCAL_STEPS(
                "R4") "DMUL R10, R2, R0; DFMA R12, -R4, R10, R2; DFMA R0, R0, "
                      "R12, R10;"
                      "FFMA R8, RZ, R5, R1; FSETP.GT.AND P0, PT, |R8|, "
                      "0x00100000, PT;"
                      "@P0 CALL `(__cuda_sm20_div_rn_f64_full)")
      .Case("rcp.rn.f64",
            "MUFU.RCP64H R9, R3; VIADD R8, R3, 0x300402;"
            "FSETP.GEU.AND P0, PT, |R8|, 0x00400402, PT;" RECIPROCAL_STEPS(
                "R2") "@P0 CALL `(__cuda_sm20_dblrcp_rn_slowpath)")
      .Case("sqrt.rn.f64",
            "MUFU.RSQ64H R9, R3; VIADD R8, R3, 0xfcb00000;" ROOT_STEP
            "DMUL R8, R2, R0; VIADD R1, R1, -0x100000; DFMA R10, R8, -R8, R2;"
            "DFMA R0, R10, R0, R8;"
            "@P0 CALL `(__cuda_sm20_dsqrt_rn_f64_mediumpath)")
      .Case("rsqrt.approx.f64", "MOV R8, RZ; MUFU.RSQ64H R9, R3;" ROOT_STEP
                                "@P0 CALL `(__cuda_sm20_drsqrt_f64_slowpath)")
      .Case("min.f64", EXTREMUM("MIN"))
      .Case("max.f64", EXTREMUM("MAX"))
      .Case("copysign.f32", "LOP3.LUT R0, R4, 0x80000000, R2, 0xb8, !PT")
      .Case("copysign.f64",
            "MOV R0, R4; LOP3.LUT R1, R5, 0x80000000, R3, 0xb8, !PT")
      .Case("cvt.f64.f32", "FMUL{0} R2, R2, 1; F2F.F64.F32 R0, R2")
      .Case("cvt.f32.bf16", "IMAD.U32 R0, R2, 0x10000, RZ; FMUL{0} R0, R0, 1")
      .Case("cvt.rna.tf32.f32",
            "FSETP.GEU.AND P0, PT, |R2|, +INF, PT; @!P0 VIADD R2, R2, 0x1000;"
            "LOP3.LUT R0, R2, 0xffffe000, RZ, 0xc0, !PT")
      .Default("");
#undef IS_TINY
#undef UNLESS_TINY
#undef QUOTIENT
#undef ROOT_STEP
#undef RECIPROCAL_STEPS
#undef EXTREMUM
}

/// The SASS for a rounding, a flush or a clamp; nothing for any other modifier.
std::optional<std::string> modifiersOf(const ptx::Instruction &I,
                                       StringRef Ignored = "") {
  std::string Words;
  for (StringRef Word : I.Modifiers) {
    if (ptx::widthOfType(Word) || Word == Ignored || Word == "rn" ||
        Word == "rni")
      continue;
    if (is_contained({"rz", "rm", "rp", "ftz", "sat", "relu", "NaN"}, Word))
      Words += "." + Word.upper();
    else if (is_contained({"rzi", "rmi", "rpi"}, Word))
      Words += Word == "rzi" ? ".TRUNC" : Word == "rmi" ? ".FLOOR" : ".CEIL";
    else
      return std::nullopt;
  }
  return Words;
}

std::optional<std::string> conversionFor(const ptx::Instruction &I,
                                         StringRef To, StringRef From) {
  To.consume_back("x2");
  std::optional<std::string> Words = modifiersOf(I);
  bool MakesFloat = floatTypeOf(I, To).has_value(),
       TakesFloat = floatTypeOf(I, From).has_value();
  auto IsInteger = [](StringRef Type) {
    return Type[0] == 's' || Type[0] == 'u';
  };
  if (!Words || From.ends_with("x2") || (!MakesFloat && !IsInteger(To)) ||
      (!TakesFloat && !IsInteger(From)))
    return std::nullopt;
  std::string Types = "." + To.upper() + "." + From.upper();
  if (!TakesFloat)
    return "I2F" + Types + *modifiersOf(I, "ftz") + " R0, R2";
  if (!MakesFloat)
    return "F2I.NTZ" + Types + *modifiersOf(I, "sat") + " R0, R2";
  if (any_of(I.Modifiers, [](StringRef Word) { return Word.ends_with("i"); }))
    return "FRND" + Types + *Words + " R0, R2";
  if (To == "f32" && From == "f32")
    return "FADD" + *Words + " R0, R2, -RZ";
  if (To == "f32" && From == "f64" && I.has("ftz"))
    return "F2F" + Types + *modifiersOf(I, "ftz") +
           " R0, R2; DSETP.GEU.AND P0, PT, |R2|, 0x380ffffff0000000, PT;"
           "@!P0 FMUL R0, R0, 0x00800000";
  return "F2F" + Types + *Words + " R0, R2";
}

/// What one instruction of the machine does by itself.
std::optional<std::string> instructionFor(const ptx::Instruction &I,
                                          FloatFormat Format) {
  bool Compares = I.is(Opcode::Setp, Opcode::Set);
  bool IsNarrow = widthOf(Format) == 16;
  std::string Unit = IsNarrow ? "H" : Format == FloatFormat::Double ? "D" : "F";
  std::string Tail = !IsNarrow                     ? ""
                     : Format == FloatFormat::Half ? "2"
                                                   : "2.BF16_V2";
  StringRef Lane = IsNarrow ? ".H0_H0" : "";
  if (Compares)
    return formatv("{0}SETP{1}.{2}{3}.AND P0, PT, R2{4}, R4{4}, PT", Unit, Tail,
                   I.Modifiers[0].upper(), I.has("ftz") ? ".FTZ" : "", Lane)
        .str();
  const char *Form = nullptr;
  switch (I.Code) {
  case Opcode::Add:
    Form = "{0}ADD{1} R0, R2{2}, R4{2}";
    break;
  case Opcode::Sub:
    Form = "{0}ADD{1} R0, R2{2}, -R4{2}";
    break;
  case Opcode::Mul:
    Form = "{0}MUL{1} R0, R2{2}, R4{2}";
    break;
  case Opcode::Fma:
  case Opcode::Mad:
    Form = "{0}FMA{1} R0, R2{2}, R4{2}, R6{2}";
    break;
  case Opcode::Neg:
    Form = "{0}ADD{1} R0, -R2{2}, -RZ{2}";
    break;
  case Opcode::Abs:
    Form = "{0}ADD{1} R0, |R2|{2}, -RZ{2}";
    break;
  case Opcode::Min:
    Form = "{0}MNMX{1} R0, R2{2}, R4{2}, PT";
    break;
  case Opcode::Max:
    Form = "{0}MNMX{1} R0, R2{2}, R4{2}, !PT";
    break;
  default:
    return std::nullopt;
  }
  std::optional<std::string> Words = modifiersOf(I);
  if (!Words)
    return std::nullopt;
  std::string Code = formatv(Form, Unit, Tail + *Words, Lane).str();
  if (I.is(Opcode::Min, Opcode::Max) && I.Operands.size() == 4)
    Code += "; MOV R2, R0; MOV R4, R6;" + Code;
  return Code;
}

/// cicc and ptxas both take the nearest reciprocal of a literal, and so does
/// the prover. Empty if there is no such number.
std::string reciprocalOfLiteral(const ptx::Instruction &I,
                                std::optional<uint64_t> Divisor) {
  APFloat By(APFloat::IEEEsingle(), APInt(32, Lo_32(Divisor.value_or(0))));
  APFloat Reciprocal = APFloat(1.0F) / By;
  if (!I.is(Opcode::Div, Opcode::Rcp) || !I.has("f32") || !By.isNormal() ||
      !Reciprocal.isNormal() || Reciprocal.isSmallestNormalized())
    return "";
  return "0x" + utohexstr(Reciprocal.bitcastToAPInt().getZExtValue());
}

} // namespace

std::optional<Lowering> loweringOf(const ptx::Instruction &I,
                                   std::optional<uint64_t> Divisor) {
  SmallVector<StringRef, 2> Types = typesOf(I);
  if (!touchesFloats(I)) {
    // The quotient of integers starts from an estimate.
    if (!I.is(Opcode::Div, Opcode::Rem))
      return std::nullopt;
    return Lowering{"I2F.RP R8, R4; MUFU.RCP R8, R8; VIADD R8, R8, 0xffffffe;"
                    "F2I.FTZ.U32.TRUNC.NTZ R8, R8",
                    true};
  }
  std::optional<FloatType> Type = floatTypeOf(I, Types.back());
  // Where memory has no such atomic, ptxas loops round a compare-and-swap.
  if (I.is(OpcodeFacts::Atomic) && I.has("add") && Type)
    return Lowering{
        widthOf(Type->Mode.Format) == 64   ? "LDS.64 R8, [R8]; DADD R8, R8, R4"
        : widthOf(Type->Mode.Format) == 32 ? "LDS R8, [R8]; FADD R8, R8, R4"
                                           : "",
        true};

  bool Flushes = I.has("ftz");
  std::string Reciprocal = reciprocalOfLiteral(I, Divisor);
  if (!Reciprocal.empty() && (I.has("approx") || I.has("full")))
    return Lowering{(I.is(Opcode::Rcp) ? "MOV R0, "
                     : Flushes         ? "FMUL.FTZ R0, R2, "
                                       : "FMUL R0, R2, ") +
                    Reciprocal};
  std::string Mnemonic = factsOf(I.Code).Spelling.str();
  for (StringRef Word : I.Modifiers)
    if (Word != "ftz")
      Mnemonic += ("." + Word.drop_back(Word.ends_with("x2") ? 2 : 0)).str();
  if (Flushes && Mnemonic == "rcp.approx.f64")
    return Lowering{"MUFU.RCP64H R1, R3; MOV R0, RZ"};
  if (Flushes && Mnemonic == "rsqrt.approx.f64")
    return Lowering{"MUFU.RSQ64H R1, R3; MOV R0, RZ"};
  if (StringRef Sequence = sequenceFor(Mnemonic); !Sequence.empty()) {
    std::string Code;
    for (StringRef Statement : split(Sequence, ';'))
      if (!Reciprocal.empty() && Statement.starts_with("MUFU.RCP R8"))
        Code += "MOV R8, " + Reciprocal + ";";
      else if (!Statement.consume_front("~") || !Flushes)
        Code += formatv(/*Validate=*/false, Statement.str().c_str(),
                        Flushes ? ".FTZ" : "", Flushes ? "ftz" : "noftz",
                        Flushes ? "_ftz" : "")
                    .str() +
                ";";
    return Lowering{Code};
  }
  std::optional<std::string> Code;
  if (I.is(Opcode::Cvt) && Types.size() == 2)
    Code = conversionFor(I, Types[0], Types[1]);
  else if (Type)
    Code = instructionFor(I, Type->Mode.Format);
  return Code ? std::optional(Lowering{*Code}) : std::nullopt;
}

} // namespace fpin::flow
