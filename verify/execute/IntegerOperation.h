// PTX's integer instructions, on numbers. Most of a launch is these.
#ifndef FPIN_VERIFY_EXECUTE_INTEGEROPERATION_H
#define FPIN_VERIFY_EXECUTE_INTEGEROPERATION_H

#include "verify/isa/Ptx.h"

namespace fpin {

struct IntegerOperation {
  enum ModeType : uint8_t {
    Plain,
    /// Of a product; a funnel shift goes `Left`, and may `Clamp`.
    High,
    Wide,
    /// Of a comparison.
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
  };

  /// Nothing for any other instruction, or modifier.
  static std::optional<IntegerOperation>
  decode(Opcode Code, llvm::ArrayRef<llvm::StringRef> Modifiers);

  /// The result may have more bits than its register. Nothing where PTX leaves
  /// it to the machine.
  std::optional<uint64_t> compute(std::array<uint64_t, 4> In) const;
  /// An operand, with or without its sign.
  int64_t extended(uint64_t Bits) const {
    return Signed ? llvm::SignExtend64(Bits, Width)
                  : Bits & llvm::maskTrailingOnes<uint64_t>(Width);
  }

  Opcode Code = Opcode::Unknown;
  ModeType Mode = Plain;
  uint8_t Width = 0;
  bool Signed = false;
  /// Of a conversion's result.
  uint8_t ToWidth = 0;
  bool ToSigned = false;
  bool Left = false, Clamp = false;
};

} // namespace fpin

#endif
