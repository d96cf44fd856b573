#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

Behaviour behaviourOf(const ptx::Instruction &I) {
  static const StringMap<Behaviour> Table = [] {
    StringMap<Behaviour> Result;
    auto Enter = [&](Behaviour Kind, StringRef Opcodes) {
      for (StringRef Opcode : split(Opcodes, ' '))
        Result[Opcode] = Kind;
    };
    Enter(Behaviour::Pure,
          "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos "
          "createpolicy cvt cvta div dp2a dp4a ex2 fma fns fpin getctarank "
          "isspacep lg2 "
          "lop3 mad mad24 madc mapa max min mov mul mul24 neg not or popc prmt "
          "rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc "
          "szext tanh testp xor vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
          "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 "
          "vset4 vshl vshr vsub vsub2 vsub4");
    Enter(Behaviour::Load, "ld ldu");
    Enter(Behaviour::Store, "st");
    Enter(Behaviour::Texture, "suq tex tld4 txq");
    Enter(Behaviour::Warp,
          "activemask elect match mma movmatrix redux shfl vote");
    Enter(Behaviour::Effect,
          "atom brkpt cp discard fence griddepcontrol mbarrier membar "
          "nanosleep prefetch prefetchu red setmaxnreg suld sured sust "
          "tensormap");
    Enter(Behaviour::Collective,
          "bar barrier ldmatrix stmatrix tcgen05 wgmma wmma");
    Enter(Behaviour::Call, "call");
    Enter(Behaviour::Jump, "bra brx exit ret trap");
    return Result;
  }();
  Behaviour Kind = Table.lookup(I.Opcode);
  bool Ordered = any_of(I.Modifiers, [](StringRef Modifier) {
    return is_contained({"volatile", "relaxed", "acquire", "release", "mmio",
                         "async", "bulk", "cv", "shared::cluster"},
                        Modifier);
  });
  if ((Kind == Behaviour::Load || Kind == Behaviour::Store) && Ordered)
    return Behaviour::Effect;
  if (I.Opcode == "wmma" && I.has("mma"))
    return Behaviour::Warp;
  return Kind;
}

bool writesFirstOperand(const ptx::Instruction &I) {
  if (I.Operands.empty() || I.Operands[0].Kind == ptx::Operand::Address)
    return false;
  if (I.Opcode == "bar" || I.Opcode == "barrier")
    return I.has("red");
  if (I.Opcode == "tcgen05" || I.Opcode == "wgmma")
    return I.has("ld") || I.has("mma_async");
  Behaviour Kind = behaviourOf(I);
  return Kind != Behaviour::Jump && Kind != Behaviour::Call &&
         !is_contained({"cp", "nanosleep", "setmaxnreg"}, I.Opcode);
}

bool readsFirstOperand(const ptx::Instruction &I) {
  return !writesFirstOperand(I) || I.Opcode == "wgmma";
}

bool isGlobalAtomic(const ptx::Instruction &I) {
  return I.has("global") && is_contained({"atom", "red", "ld", "st"}, I.Opcode);
}

SmallVector<StringRef, 2> typesOf(const ptx::Instruction &I) {
  return SmallVector<StringRef, 2>(
      make_filter_range(I.Modifiers, ptx::widthOfType));
}

std::optional<FloatType> floatTypeOf(const ptx::Instruction &I,
                                     StringRef Type) {
  FloatType Result;
  Result.Lanes = Type.consume_back("x2") ? 2 : 1;
  auto Format = StringSwitch<std::optional<FloatFormat>>(Type)
                    .Case("f16", FloatFormat::Half)
                    .Case("bf16", FloatFormat::BFloat)
                    .Case("f32", FloatFormat::Single)
                    .Case("f64", FloatFormat::Double)
                    .Default(std::nullopt);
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

static bool isLoose(const ptx::Instruction &I) {
  std::optional<FloatType> Type = floatTypeOf(I);
  return Type && !Type->HasRounding && I.Operands.size() == 3;
}

bool isLooseSum(const ptx::Instruction &I) {
  return (I.Opcode == "add" || I.Opcode == "sub") && isLoose(I);
}

bool isLooseProduct(const ptx::Instruction &I) {
  return (I.Opcode == "mul" || I.Opcode == "div") && !I.has("sat") &&
         isLoose(I);
}

std::optional<uint64_t> probeTagOf(const ptx::Instruction &I) {
  uint64_t Site = 0;
  if (I.Opcode != "fpin" || I.Modifiers.size() != 2 || I.Operands.size() != 2 ||
      I.Modifiers[1].getAsInteger(10, Site))
    return std::nullopt;
  return Site;
}

} // namespace fpin
