#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

Behaviour behaviourOf(const ptx::Instruction &I) {
  Behaviour Kind = factsOf(I.Code).Usually;
  bool Ordered = any_of(I.Modifiers, [](StringRef Modifier) {
    return is_contained({"volatile", "relaxed", "acquire", "release", "mmio",
                         "async", "bulk", "cv", "shared::cluster"},
                        Modifier);
  });
  if ((Kind == Behaviour::Load || Kind == Behaviour::Store) && Ordered)
    return Behaviour::Effect;
  if (I.is(Opcode::Wmma) && I.has("mma"))
    return Behaviour::Warp;
  return Kind;
}

bool writesFirstOperand(const ptx::Instruction &I) {
  if (I.Operands.empty() || I.Operands[0].Kind == ptx::Operand::Address)
    return false;
  if (I.is(OpcodeFacts::Barrier))
    return I.has("red");
  if (I.is(Opcode::Tcgen05, Opcode::Wgmma))
    return I.has("ld") || I.has("mma_async");
  return !I.is(OpcodeFacts::NoResult);
}

bool readsFirstOperand(const ptx::Instruction &I) {
  return !writesFirstOperand(I) || I.is(Opcode::Wgmma);
}

bool isGlobalAtomic(const ptx::Instruction &I) {
  return I.has("global") &&
         I.is(Opcode::Atom, Opcode::Red, Opcode::Ld, Opcode::St);
}

SmallVector<StringRef, 2> typesOf(const ptx::Instruction &I) {
  return SmallVector<StringRef, 2>(
      make_filter_range(I.Modifiers, ptx::widthOfType));
}

std::optional<FloatType> floatTypeOf(const ptx::Instruction &I,
                                     StringRef Type) {
  FloatType Result;
  Result.Lanes = Type.consume_back("x2") ? 2 : 1;
  std::optional<FloatFormat> Format = formatNamed(Type);
  if (!Format)
    return std::nullopt;
  Result.Mode.Format = *Format;
  Result.Mode.FlushToZero = I.has("ftz");
  for (auto [Name, Rounding] :
       {std::pair{"rn", RoundingMode::NearestTiesToEven},
        {"rz", RoundingMode::TowardZero},
        {"rm", RoundingMode::TowardNegative},
        {"rp", RoundingMode::TowardPositive}})
    if (I.has(Name)) {
      Result.Mode.Rounding = Rounding;
      Result.HasRounding = true;
    }
  return Result;
}

std::optional<FloatType> floatTypeOf(const ptx::Instruction &I) {
  SmallVector<StringRef, 2> Types = typesOf(I);
  return Types.size() == 1 ? floatTypeOf(I, Types[0]) : std::nullopt;
}

bool touchesFloats(const ptx::Instruction &I) {
  return any_of(typesOf(I), [&](StringRef Type) {
    return floatTypeOf(I, Type).has_value();
  });
}

static bool mayHaveFloating(const ptx::Module &M, OpcodeFacts::Trait Wanted) {
  return any_of(M.Functions, [&](const ptx::Function &F) {
    return !F.Unreadable.empty() ||
           any_of(F.Instructions, [&](const ptx::Instruction &I) {
             return (I.is(Wanted) && touchesFloats(I)) ||
                    (Wanted == OpcodeFacts::Multiplies && isLooseProduct(I));
           });
  });
}

bool hasFloatArithmetic(const ptx::Module &M) {
  return mayHaveFloating(M, OpcodeFacts::Adds) ||
         mayHaveFloating(M, OpcodeFacts::Multiplies);
}

bool hasProductAndSum(const ptx::Module &M) {
  return mayHaveFloating(M, OpcodeFacts::Adds) &&
         mayHaveFloating(M, OpcodeFacts::Multiplies);
}

static bool isLoose(const ptx::Instruction &I) {
  std::optional<FloatType> Type = floatTypeOf(I);
  return Type && !Type->HasRounding && I.Operands.size() == 3;
}

bool isLooseSum(const ptx::Instruction &I) {
  return I.is(Opcode::Add, Opcode::Sub) && isLoose(I);
}

bool isLooseProduct(const ptx::Instruction &I) {
  if (I.is(Opcode::Rcp))
    return I.has("approx") && I.has("f32") && !I.has("ftz");
  return I.is(Opcode::Mul, Opcode::Div) && !I.has("sat") && isLoose(I);
}

std::optional<uint64_t> probeTagOf(const ptx::Instruction &I) {
  uint64_t Site = 0;
  if (!I.is(Opcode::Fpin) || I.Modifiers.size() != 2 ||
      I.Operands.size() != 2 || I.Modifiers[1].getAsInteger(10, Site))
    return std::nullopt;
  return Site;
}

} // namespace fpin
