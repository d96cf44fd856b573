// Tells whether it matters in which order the parts of an expression run. A
// rewrite turns operands into arguments, which g++ runs from right to left.
#ifndef FPIN_MATCHERS_CUDA_AST_CUDAORDER_H
#define FPIN_MATCHERS_CUDA_AST_CUDAORDER_H

#include "matchers/cuda/ast/CudaLocals.h"

namespace fpin {

/// Unlike `hasSideEffects`, it looks into the functions that \p E calls, and
/// assumes the worst of those that it cannot see.
bool mayChangeState(const clang::Expr *E, const Spelling &Text);

/// Whether one of \p Parts may change what another reads or changes.
bool orderMatters(llvm::ArrayRef<const clang::Expr *> Parts, const Locals &Body,
                  const Spelling &Text);

} // namespace fpin

#endif
