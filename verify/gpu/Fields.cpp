#include "verify/gpu/Fields.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace fpin {
namespace {

struct ParameterUses {
  bool IsComputedWith = false, IsAddress = false;
  /// The first floating type that it is read as, or that it leads to.
  StringRef Float, Pointee;
};

/// Follows the parameter through copies and sums.
ParameterUses usesOf(const ptx::Variable &Parameter,
                     const ptx::Function &Kernel) {
  ParameterUses Uses;
  DenseSet<uint64_t> Own, Moved;
  for (const ptx::Instruction &I : Kernel.Instructions) {
    SmallVector<StringRef, 2> Types = typesOf(I);
    StringRef Type = Types.empty() ? "" : Types.back();
    for (const ptx::Operand &Each :
         drop_begin(I.Operands, !I.Operands.empty() && !readsFirstOperand(I))) {
      const ptx::Operand &Base = Each.Items.empty() ? Each : Each.Items[0];
      bool IsRegister = Base.Kind == ptx::Operand::Register,
           IsItself = Base.Var == &Parameter ||
                      (IsRegister && Own.contains(Base.Value));
      if (!IsItself && !(IsRegister && Moved.contains(Base.Value)))
        continue;
      if (IsRegister &&
          (Each.Kind == ptx::Operand::Address || I.is(Opcode::Cvta))) {
        Uses.IsAddress = true;
        if (Uses.Pointee.empty() && !I.is(Opcode::Cvta, Opcode::Cp))
          Uses.Pointee = Type;
      } else if (IsItself && floatTypeOf(I, Type) && !I.is(Opcode::Mov)) {
        Uses.Float = Type;
      } else if (IsItself && I.is(Opcode::Setp, Opcode::Mul, Opcode::Shl,
                                  Opcode::Div, Opcode::Cvt)) {
        Uses.IsComputedWith = true;
      }
      if (I.Operands[0].Kind != ptx::Operand::Register)
        continue;
      if (IsItself && (Base.Var || I.is(Opcode::Mov)))
        Own.insert(I.Operands[0].Value);
      else if (I.is(Opcode::Add, Opcode::Cvta, Opcode::Mov) ||
               (I.is(Opcode::Mad) && &Each == &I.Operands.back()))
        Moved.insert(I.Operands[0].Value);
    }
  }
  return Uses;
}

} // namespace

std::vector<bundle::Field> guessFields(const ptx::Function &Kernel) {
  std::vector<bundle::Field> Fields;
  for (auto [Index, Parameter] : enumerate(Kernel.Parameters)) {
    if (Parameter->Size > 8)
      continue;
    ParameterUses Uses = usesOf(*Parameter, Kernel);
    std::string Bits = std::to_string(8 * Parameter->Size);
    bool IsFloat = Parameter->Type.starts_with("f") || !Uses.Float.empty();
    bool IsPointer = Parameter->Size == 8 && !IsFloat &&
                     Parameter->Type != "b8" &&
                     (Uses.IsAddress || !Uses.IsComputedWith);
    // Untyped words are most often floats.
    unsigned Width = ptx::widthOfType(Uses.Pointee);
    std::string Pointee =
        !Width || Width > 64 ? "f32"
        : Width == 8 ||
                (Width > 16 && StringRef("su").contains(Uses.Pointee[0]))
            ? "i" + std::to_string(Width)
            : "f" + std::to_string(Width);
    Fields.push_back({"parameter" + std::to_string(Index), Index, 0,
                      Parameter->Size, IsPointer,
                      IsPointer ? Pointee : (IsFloat ? "f" : "i") + Bits});
  }
  return Fields;
}

} // namespace fpin
