// The results that PTX leaves to the hardware, as an sm_90 GPU gives them, bit
// for bit. Only witnesses rest on these.
#ifndef FPIN_VERIFY_WITNESS_HOPPER_H
#define FPIN_VERIFY_WITNESS_HOPPER_H

#include "verify/isa/FloatMode.h"
#include "verify/isa/InstructionSet.h"
#include "llvm/ADT/ArrayRef.h"
#include <optional>

namespace fpin::hopper {

/// The `.approx.f32` form of an instruction. Nothing where it is not known.
std::optional<float> approximate(Opcode Code, bool Flushes, float Of);

/// One step of a matrix product of finite numbers, which lie in \p Format or,
/// for TF32, in a float.
std::optional<float> dot(FloatFormat Format, llvm::ArrayRef<double> A,
                         llvm::ArrayRef<double> B, float Sum);

} // namespace fpin::hopper

#endif
