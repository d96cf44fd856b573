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

  /// Whether the text of \p Call may call another function than its callee: in
  /// another configuration or instantiation, or in another source file.
  bool mayMeanAnother(const clang::CallExpr &Call,
                      const clang::FunctionDecl &Caller);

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
  /// Where the text looks like a declaration of \p Name, under any condition.
  llvm::ArrayRef<clang::SourceLocation> declarationsOf(llvm::StringRef Name);

  llvm::StringMap<std::vector<clang::SourceLocation>> Declarations;
  std::map<const clang::FunctionDecl *, Locals> Indices;
  std::map<const clang::FunctionDecl *, std::optional<Callable>> Callables;
};

} // namespace fpin

#endif
