// Finds when a variable holds the value of one assignment. In the builds that
// fpin sees it may always do so, only because a constant decides a branch or a
// trip count, or because the preprocessor or a template left code out.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDAGUARDS_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDAGUARDS_H

#include "matchers/cuda/ast/CudaLocals.h"

namespace fpin {

/// That \p Condition \p Holds, or does not, in words that are fit to stand
/// beside
/// `&&`; nothing if a macro hides it.
std::optional<std::string> spellTest(const clang::Expr *Condition, bool Holds,
                                     clang::SourceLocation Anchor,
                                     const Spelling &Text);

/// An `if`, and the way that it must go.
struct Guard {
  const clang::IfStmt *Statement;
  bool Holds;

  std::optional<std::string> spell(const Spelling &Text) const;
};

/// The `if`s around \p Inner that are not around \p Outer. A `switch` is one
/// without a statement.
std::vector<Guard> branchesAround(const clang::Stmt *Inner, Span Outer,
                                  const Locals &Body);

/// Whether \p B is in the `else` of an `if` whose first branch has \p A.
bool areInOppositeBranches(const clang::Stmt *A, const clang::Stmt *B,
                           const Locals &Body);

/// The branches on which it depends that \p Read gets its value from \p W.
/// Refuses if no test can tell.
llvm::Expected<std::vector<Guard>> guardsBetween(const Locals::Write &W,
                                                 const LocalPart &Read,
                                                 const Locals &Body,
                                                 const Spelling &Text);

/// The loops without a pass of which \p Read gets a value from before \p W.
std::vector<const clang::Stmt *> loopsThatMustRun(const Locals::Write &W,
                                                  const LocalPart &Read,
                                                  const Locals &Body);

/// Whether a later pass of a loop around \p Read may get another value.
bool holdsInFirstPassOnly(const Locals::Write &W, const LocalPart &Read,
                          const Locals &Body);

} // namespace fpin

#endif
