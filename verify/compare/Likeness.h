// Guesses which operand of one term is the counterpart of which of another,
// where their order says nothing.
#ifndef FPIN_VERIFY_COMPARE_LIKENESS_H
#define FPIN_VERIFY_COMPARE_LIKENESS_H

#include "verify/terms/Terms.h"

namespace fpin {

/// The same operation, whatever its operands.
bool haveSameHead(const Term &A, const Term &B);

class Likeness {
public:
  explicit Likeness(const TermGraph &G) : G(G) {}

  /// From 0, for two different operations, to 1, for one term.
  float of(TermId A, TermId B, unsigned Depth = 8);

  /// Whether (A0, A1) is more like (B1, B0) than like (B0, B1).
  bool isCrossed(llvm::ArrayRef<TermId> A, llvm::ArrayRef<TermId> B);

  /// \p Theirs, in the order that suits \p Ours, which has as many.
  llvm::SmallVector<TermId> aligned(llvm::ArrayRef<TermId> Ours,
                                    llvm::SmallVector<TermId> Theirs);

private:
  const TermGraph &G;
  llvm::DenseMap<std::tuple<TermId, TermId, unsigned>, float> Known;
};

} // namespace fpin

#endif
