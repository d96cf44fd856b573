// The machine code that is known to implement each floating PTX instruction.
// This is the allow-list: whatever else ptxas makes is left over.
#ifndef FPIN_VERIFY_ACCOUNT_LOWERINGS_H
#define FPIN_VERIFY_ACCOUNT_LOWERINGS_H

#include "verify/isa/Ptx.h"

namespace fpin::flow {

/// A lowering that compares with this does so to scale a subnormal operand.
constexpr llvm::StringLiteral SmallestNormal = "0x00800000";

struct Lowering {
  /// For one lane, as statements with semicolons between them. The sources are
  /// in R2, R4 and R6, and the result goes to R0. A slow path returns there.
  std::string Code;
  /// ptxas may just as well do without it, and it makes no floating result.
  bool IsOptional = false;
};

/// \p Divisor holds the bits of the last source, if that is a literal.
std::optional<Lowering> loweringOf(const ptx::Instruction &I,
                                   std::optional<uint64_t> Divisor);

} // namespace fpin::flow

#endif
