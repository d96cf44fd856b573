// The functions of one translation unit: the index of each, and the calls that
// can be given a copy of their callee.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDAFUNCTIONS_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDAFUNCTIONS_H

#include "matchers/cuda/ast/CudaLocals.h"

namespace fpin {

/// Without the closure that a lambda's call takes first.
llvm::ArrayRef<const clang::Expr *> argumentsOf(const clang::CallExpr &Call);

class Functions {
public:
  explicit Functions(const Spelling &Text) : Text(Text) {}

  /// \p Definition must have a body. The reference stays valid.
  const Locals &localsOf(const clang::FunctionDecl &Definition);

  /// Nothing unless a copy of the callee would mean the same at this call, in
  /// every build.
  std::optional<CallSite> callSiteOf(const clang::CallExpr &Call,
                                     const Locals &Caller);
  /// The same for a use of a macro that expands to \p Whole, and whose body has
  /// the token at \p Inside. Its arguments are not listed one by one.
  std::optional<CallSite> macroUseOf(const clang::Expr *Whole,
                                     clang::SourceLocation Inside,
                                     clang::SourceLocation Anchor) const;

  const Spelling &Text;

private:
  /// \p Closure is the variable that holds it, if it is a lambda.
  std::optional<Callable> callableOf(const clang::FunctionDecl &Definition,
                                     const clang::VarDecl *Closure);
  std::optional<Callable::Declaration>
  declarationOf(const clang::FunctionDecl &Written,
                const clang::VarDecl *Closure) const;
  unsigned countOwnCalls(const clang::FunctionDecl &Definition,
                         const Callable &Described) const;

  std::map<const clang::FunctionDecl *, Locals> Indices;
  std::map<const clang::FunctionDecl *, std::optional<Callable>> Callables;
};

} // namespace fpin

#endif
