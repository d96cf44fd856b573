// Follows an operand of a sum back to the product that it may be.
#ifndef FPIN_MATCHERS_CUDA_CUDAFLOWS_H
#define FPIN_MATCHERS_CUDA_CUDAFLOWS_H

#include "matchers/cuda/CudaLocals.h"

namespace fpin {

class FlowFinder {
public:
  /// \p Anchor is the operator of the sum \p Sum.
  FlowFinder(const Locals &Body, const Spelling &Text, const clang::Expr *Sum,
             clang::SourceLocation Anchor)
      : Body(Body), Text(Text), Sum(Sum), Anchor(Anchor) {}

  /// The error says what stands between the operand and a product.
  llvm::Expected<Flow> find(const clang::Expr *Operand);

  /// Where \p S stands, if it is a whole statement that can be edited.
  std::optional<Assignment> statementOf(const clang::Stmt *S) const;

private:
  llvm::Error follow(const clang::Expr *E, clang::SourceLocation Beside);
  llvm::Error takeFactors(const clang::Expr *Whole,
                          llvm::ArrayRef<const clang::Expr *> Factors,
                          clang::SourceLocation Beside);
  llvm::Error followCall(const clang::CallExpr &Call,
                         clang::SourceLocation Beside);
  llvm::Error followVariable(const Place &Read);
  llvm::Expected<Assignment> describe(const Locals::Write &W,
                                      const Place &Read);
  std::optional<Span> declaratorOf(const clang::VarDecl *V) const;
  std::vector<Span> removalsFor(const Locals::Write &W,
                                const Assignment &A) const;
  llvm::Expected<Shadow> shadowFor(const Locals::Write &W,
                                   const Place &Read) const;
  std::string firstPassTest(const Locals::Write &W, const Place &Read) const;
  /// Whether \p E, at the sum, still means what it meant at \p W.
  bool isIntact(const clang::Stmt *E, const Locals::Write &W) const;
  bool isOverwritten(const Place &P, const Locals::Write &W) const;

  const Locals &Body;
  const Spelling &Text;
  const clang::Expr *Sum;
  clang::SourceLocation Anchor;
  Flow Found;
  /// The assignment that holds the expression being followed.
  const Locals::Write *Holder = nullptr;
};

} // namespace fpin

#endif
