// Decides that two terms are equal under a condition, where their numbers
// alone do not show it: a select moved, or a branch made a test redundant.
#ifndef FPIN_VERIFY_TERMS_EQUALITY_H
#define FPIN_VERIFY_TERMS_EQUALITY_H

#include "verify/terms/Terms.h"

namespace fpin {

/// True is a proof. False only means that none was found within the budget.
class Equality {
public:
  explicit Equality(TermGraph &G) : G(G), Logic(G.Conditions) {}

  bool equal(TermId A, TermId B, Condition Given);
  bool agree(Condition A, Condition B, Condition Given);

  /// Looks through the selects that \p Given decides, and normalises again.
  TermId resolve(TermId Id, Condition Given);

  /// Sets the budget to \p Count questions beyond those already answered.
  void allowMoreQuestions(size_t Count) { MaxQuestions = Known.size() + Count; }

private:
  bool search(TermId A, TermId B, Condition Given);
  bool splitCases(TermId Select, TermId Other, Condition Given);
  bool equalArguments(const Term &A, const Term &B, Condition Given);
  bool equalSums(const Term &A, const Term &B, Condition Given);
  bool splitOnArgument(TermId A, TermId B, Condition Given);

  TermGraph &G;
  Bdd &Logic;
  llvm::DenseMap<std::tuple<TermId, TermId, Condition>, bool> Known;
  size_t MaxQuestions = 400'000;
};

} // namespace fpin

#endif
