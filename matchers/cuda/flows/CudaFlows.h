// Follows an operand of a sum back to the product that it may be.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDAFLOWS_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDAFLOWS_H

#include "matchers/cuda/ast/CudaLocals.h"

namespace fpin {

class FlowFinder {
public:
  FlowFinder(const Locals &Body, const Spelling &Text, const clang::Expr *Sum,
             clang::SourceLocation SumOperator)
      : Body(Body), Text(Text), Sum(Sum), SumOperator(SumOperator) {}

  /// A refusal says what stands between the operand and a product.
  llvm::Expected<Flow> find(const clang::Expr *Operand,
                            const clang::Expr *Addend);

  /// Where \p S stands, if it is a whole statement that can be edited.
  std::optional<Assignment> statementOf(const clang::Stmt *S) const;

private:
  /// \p Anchor is where the text of \p E is to be found; see Spelling::spanOf.
  llvm::Error follow(const clang::Expr *E, clang::SourceLocation Anchor);
  llvm::Error takeFactors(const clang::Expr *Whole,
                          llvm::ArrayRef<const clang::Expr *> Parts,
                          clang::SourceLocation Anchor);
  llvm::Error followCall(const clang::CallExpr &Call,
                         clang::SourceLocation Anchor);
  llvm::Error followVariable(const clang::Expr *E, const LocalPart &Read);
  /// Notes a variable or a cast that the value passes through.
  void passThrough(const clang::Expr *Holder);
  llvm::Error settleTypes();
  /// \p IsAtSum says that the sum itself reads the variable.
  llvm::Error addTests(const Locals::Write &W, const LocalPart &Read,
                       bool IsAtSum);
  /// A test that \p Loop has run; empty if it always has, and nothing if no
  /// test at the sum can tell.
  std::optional<std::string> entryTest(const clang::Stmt *Loop,
                                       const Locals::Write &W) const;
  llvm::Expected<Assignment> assignmentOf(const Locals::Write &W,
                                          const LocalPart &Read);
  std::optional<Span> declaratorOf(const clang::VarDecl *V) const;
  std::vector<Span> removalsFor(const Locals::Write &W,
                                const Assignment &A) const;
  llvm::Expected<Shadow> shadowFor(const Locals::Write &W,
                                   const LocalPart &Read) const;
  std::string firstPassTest(const Locals::Write &W,
                            const LocalPart &Read) const;
  /// Whether \p E, at the sum, still means what it meant at \p W.
  bool isIntact(const clang::Stmt *E, const Locals::Write &W) const;
  bool isOverwritten(const LocalPart &P, const Locals::Write &W) const;

  const Locals &Body;
  const Spelling &Text;
  const clang::Expr *Sum;
  clang::SourceLocation SumOperator;
  /// The way so far.
  Flow Traced;
  std::vector<const clang::Expr *> Holders, Factors;
  /// The assignment that holds the expression being followed.
  const Locals::Write *LatestWrite = nullptr;
};

} // namespace fpin

#endif
