// What the `fma` rule looks for, as Clang AST matchers.
#ifndef FPIN_MATCHERS_CUDA_CUDASUMS_H
#define FPIN_MATCHERS_CUDA_CUDASUMS_H

#include "matchers/cuda/CudaParts.h"
#include "clang/ASTMatchers/ASTMatchers.h"

namespace fpin {

/// The names under which `sumsInDeviceCode` binds nodes.
namespace bound {
constexpr llvm::StringLiteral Function = "function", Kernel = "kernel",
                              Sum = "sum", LoneProduct = "lone product",
                              Call = "call", Loop = "loop";
} // namespace bound

/// Matches a device function of the user's many times, and binds it as
/// `Function` each time: once as a `Kernel` if it is one, and once for each
/// `Sum`, `LoneProduct`, `Call` and `Loop` in it. \p Text must outlive the
/// matcher.
clang::ast_matchers::DeclarationMatcher sumsInDeviceCode(const Spelling &Text);

} // namespace fpin

#endif
