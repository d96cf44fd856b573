// What other configurations, instantiations and compilers may make of a type or
// a function. An anchor is a token that the builds in question all have.
#ifndef FPIN_MATCHERS_CUDA_AST_CUDAVARIATION_H
#define FPIN_MATCHERS_CUDA_AST_CUDAVARIATION_H

#include "matchers/cuda/ast/CudaAst.h"

namespace fpin {

/// Whether another build may give it another type: through a template
/// parameter, a macro or an `#if`.
bool mayVary(const clang::Expr *E, clang::SourceLocation Anchor,
             const Spelling &Text);
bool mayVary(const clang::ValueDecl *D, clang::SourceLocation Anchor,
             const Spelling &Text);

/// Whether it calls the likes of `sqrt`, which a host may have only for double.
bool mayVaryOnHost(const clang::Stmt *S, const Spelling &Text);

/// A name that its type has in every build; empty if there is none.
std::string typeNameOf(const clang::Expr *E, clang::SourceLocation Anchor,
                       const Spelling &Text);

/// The same for \p Type, which \p D has, holds, points to or returns. The name
/// is valid beside \p D.
std::string typeNameOf(const clang::DeclaratorDecl &D, clang::QualType Type,
                       clang::SourceLocation Anchor, const Spelling &Text);

/// Spelling::operandOf, with what holds of its type in every build.
std::optional<Operand> typedOperandOf(const clang::Expr *E,
                                      clang::SourceLocation Anchor,
                                      const Spelling &Text);

/// Whether another build may define a function of the user's otherwise.
bool hasOtherBodies(const clang::FunctionDecl &F, clang::SourceLocation Anchor,
                    const Spelling &Text);

/// Whether another build may call a function here that takes its arguments in
/// another way, such as by reference.
bool mayCallAnother(const clang::CallExpr &Call, const Spelling &Text);

/// Whether \p E starts or ends with a macro that another configuration defines
/// as several operands, which would then group in another way.
bool mayFallApart(const clang::Expr *E, clang::SourceLocation Anchor,
                  const Spelling &Text);

/// It is for the host too, or a host compiler may find no `__device__` on it.
bool mayRunOnHost(const clang::FunctionDecl &F, const Spelling &Text);

/// Says which compilers besides the device's may read the code at \p Anchor,
/// which \p F runs.
void addReaders(const clang::FunctionDecl &F, clang::SourceLocation Anchor,
                const Spelling &Text, EnclosingFunction &Into);

} // namespace fpin

#endif
