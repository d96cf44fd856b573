// Looks into arrays, structs and the constructors that only fill their members.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDAAGGREGATES_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDAAGGREGATES_H

#include "matchers/cuda/ast/CudaLocals.h"

namespace fpin {

/// If \p E makes an aggregate, the operand that gives it the part at \p Path.
/// That then becomes the rest of the way, within the operand.
const clang::Expr *operandThatFills(const clang::Expr *E, Steps &Path,
                                    const Spelling &Text);

} // namespace fpin

#endif
