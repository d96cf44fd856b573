// Finds the preprocessor's conditions under which a token is what it is, and so
// tells what another configuration of the same source may change.
#ifndef FPIN_MATCHERS_CUDA_AST_CUDACONDITIONS_H
#define FPIN_MATCHERS_CUDA_AST_CUDACONDITIONS_H

#include "support/Source.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace fpin {

class Conditions {
public:
  explicit Conditions(const clang::SourceManager &Sources) : Sources(Sources) {}

  /// Whether a CUDA build that has the token at \p Anchor may lack the one at
  /// \p Loc: it comes from a -D, or from a branch that \p Anchor is not in.
  bool mayChange(clang::SourceLocation Loc, clang::SourceLocation Anchor) const;
  /// The same for a build by any compiler.
  bool mayChangeOnHost(clang::SourceLocation Loc,
                       clang::SourceLocation Anchor) const;
  /// Whether a branch starts within \p Range.
  bool branchesIn(clang::SourceRange Range) const;

  struct Branch {
    /// From its directive to the next.
    Span Text;
    /// It is all that an `#ifdef __CUDACC__` or its like has.
    bool AlwaysHoldsInCuda = false;
  };

private:
  using Branches = llvm::SmallDenseSet<const Branch *, 4>;

  /// Those that \p Loc needs and \p Anchor does not.
  Branches beyond(clang::SourceLocation Loc,
                  clang::SourceLocation Anchor) const;
  Branches neededBy(clang::SourceLocation Loc) const;
  llvm::ArrayRef<Branch> branchesOf(clang::FileID File) const;

  const clang::SourceManager &Sources;
  const Branch CommandLine = {};
  mutable llvm::DenseMap<clang::FileID, std::vector<Branch>> Files;
};

} // namespace fpin

#endif
