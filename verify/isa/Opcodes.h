// What fpin knows of each PTX instruction: which operands it writes, whether it
// has effects, and the format and rounding of its arithmetic.
#ifndef FPIN_VERIFY_ISA_OPCODES_H
#define FPIN_VERIFY_ISA_OPCODES_H

#include "verify/isa/FloatMode.h"
#include "verify/isa/Ptx.h"

namespace fpin {

Behaviour behaviourOf(const ptx::Instruction &I);

/// Whether the first operand is a result.
bool writesFirstOperand(const ptx::Instruction &I);
/// An accumulator is a source and a result.
bool readsFirstOperand(const ptx::Instruction &I);

/// An atomic or an ordered access that names global memory.
bool isGlobalAtomic(const ptx::Instruction &I);

/// The instruction's types, such as "f32", in order.
llvm::SmallVector<llvm::StringRef, 2> typesOf(const ptx::Instruction &I);

struct FloatType {
  FloatMode Mode;
  /// 2 for packed types such as f16x2.
  unsigned Lanes = 1;
  /// With no rounding modifier, ptxas may fuse a `mul` and an `add`.
  bool HasRounding = false;
};

/// \p Type with the rounding and flushing that \p I gives it.
std::optional<FloatType> floatTypeOf(const ptx::Instruction &I,
                                     llvm::StringRef Type);

/// The type of an instruction that has exactly one, if it is floating.
std::optional<FloatType> floatTypeOf(const ptx::Instruction &I);

/// Whether any of its types is floating.
bool touchesFloats(const ptx::Instruction &I);

/// Whether the module has, or may have, a floating sum, product or quotient.
bool hasFloatArithmetic(const ptx::Module &M);
/// Whether it has, or may have, both of the things that a site takes.
bool hasProductAndSum(const ptx::Module &M);

/// A floating `add` or `sub` that ptxas may fuse.
bool isLooseSum(const ptx::Instruction &I);

/// A `mul` that ptxas may fuse, or a division or a reciprocal that it
/// expands to end in one.
bool isLooseProduct(const ptx::Instruction &I);

/// The pseudo-instruction `fpin.tag.N d, a` copies a to d. A probe marks the
/// operand of site N with it; ptxas never sees one. The bits of N from 32 up
/// tell the instantiation and the lane.
std::optional<uint64_t> probeTagOf(const ptx::Instruction &I);

} // namespace fpin

#endif
