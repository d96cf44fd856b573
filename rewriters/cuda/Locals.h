// Carries a product's factors to a sum that reads it through a local variable:
// saves the factors that would change, and removes the variables left unused.
#ifndef FPIN_REWRITERS_CUDA_LOCALS_H
#define FPIN_REWRITERS_CUDA_LOCALS_H

#include "rewriters/Expression.h"
#include "rewriters/Names.h"
#include "support/Error.h"
#include <map>

namespace fpin {

/// Serves one file. Call `release` for all its sums, then `factorsOf` for each,
/// then `finish`.
class LocalRewriter {
public:
  explicit LocalRewriter(EditSet &Edits) : Edits(Edits) {}

  /// Notes that the sum at \p Where no longer reads its variable, or with
  /// \p StillRead, that it reads both the variable and the factors.
  void release(const Flow &F, Span Where, bool StillRead);

  /// The factors, as the sum \p S must spell them. With \p ForDeviceAlone, the
  /// host will not read them there.
  llvm::Expected<std::vector<Expression>>
  factorsOf(const Site &S, const Flow &F, bool ForDeviceAlone);

  /// A name for the target of `+=`, bound just before the statement, so that it
  /// is evaluated once.
  llvm::Expected<Expression> bindTarget(const Site &S);

  void finish();

private:
  struct Statement {
    Assignment Of;
    /// What comes before it: whole statements, or declarators.
    std::vector<Snippet> Preamble;
    /// The names of the saved factors, beside it and in shadows.
    std::map<std::pair<unsigned, bool>, std::string> Saved;
  };

  bool isRemoved(const Assignment &A) const;
  Statement &statementOf(const Assignment &A);
  llvm::Expected<Expression> save(const Site &S, const Flow &F, unsigned Index,
                                  bool ForDeviceAlone);
  /// What separates two statements that stand where the one at \p Offset does.
  std::string statementBreak(unsigned Offset) const;
  void remove(Span Text);

  EditSet &Edits;
  std::vector<const Flow *> Released;
  /// The mentions of variables that are gone, and the sums that lost one.
  std::set<unsigned> Gone;
  std::vector<Span> Sums;
  std::map<unsigned, Statement> Statements;
  std::set<unsigned> ShadowPlaces;
  /// A closing brace in the first column ends a function.
  FreshNames Names{Edits.source(), "\n}"};
};

} // namespace fpin

#endif
