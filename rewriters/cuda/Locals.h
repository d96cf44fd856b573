// Carries a product's factors to a sum that reads it through a local variable:
// saves the factors that would change, and removes the variables left unused.
#ifndef FPIN_REWRITERS_CUDA_LOCALS_H
#define FPIN_REWRITERS_CUDA_LOCALS_H

#include "rewriters/Expression.h"
#include "rewriters/Names.h"
#include "rewriters/cuda/Nests.h"
#include "support/Error.h"
#include <map>

namespace fpin {

/// Serves one file. Call `release` for all its sums, then `factorsOf` for each,
/// then `finish`.
class LocalRewriter {
public:
  // A closing brace in the first column ends a function.
  LocalRewriter(EditSet &Edits, const FileTexts &Texts)
      : Edits(Edits), Names(Edits.source(), "\n}", &Texts) {}

  /// Notes that the sum at \p Where no longer reads its variable, or with
  /// \p StillRead, that it reads both the variable and the factors.
  void release(const Flow &F, Span Where, bool StillRead);

  /// The factors, as the sum \p S must spell them. With \p ForDeviceAlone, the
  /// host will not read them there.
  llvm::Expected<std::vector<Expression>>
  factorsOf(const Site &S, const Flow &F, bool ForDeviceAlone);

  /// The two parameters that bring the factors of \p F, which starts at one.
  std::array<std::string, 2> parametersFor(const Flow &F);
  /// The array that the callee of \p F fills with its factors.
  std::string arrayFor(const Flow &F, Scalar Type);
  /// Has the statement that multiplies put its factors into \p Array.
  void exportFactors(const Flow &F, const std::string &Array);

  /// A name for the target of `+=`, bound just before the statement, so that it
  /// is evaluated once.
  llvm::Expected<Expression> bindTarget(const Site &S);

  /// Gives each of \p Nests a variable, and a statement for each of its sums.
  /// Call it after the last `factorsOf`.
  void spellInSteps(llvm::ArrayRef<Nest> Nests);

  /// Whether no reader of \p A is left, and it can go.
  bool isRemoved(const Assignment &A) const;
  void finish();

private:
  struct Statement {
    Assignment Of;
    /// What comes before it: whole statements, or declarators.
    std::vector<Snippet> Preamble;
    /// The names of what is saved there, by its text and whether it is in a
    /// shadow.
    std::map<std::pair<Span, bool>, std::string> Saved;
  };

  Statement &statementOf(const Assignment &A);
  llvm::Expected<Expression> save(const Site &S, const Flow &F, unsigned Index,
                                  bool ForDeviceAlone);
  /// What separates two statements that stand where the one at \p Offset does.
  std::string statementBreak(unsigned Offset) const;
  void remove(Span Text);
  /// Moves a comment that ends the line of \p A to the line that read it.
  Span withItsComment(const Assignment &A, Span Text);

  EditSet &Edits;
  std::vector<const Flow *> Released;
  /// The mentions of variables that are gone, and the sums that lost one.
  std::set<unsigned> Gone;
  std::vector<Span> Sums;
  std::map<unsigned, Statement> Statements;
  std::set<unsigned> ShadowPlaces;
  /// By the text and the version of a factor: its name, and where that is
  /// declared.
  std::map<std::pair<std::string, unsigned>, std::pair<std::string, unsigned>>
      Shared;
  /// By the start of the body, the parameter's number and its member.
  struct SplitParameter {
    const Flow *Inside;
    std::array<std::string, 2> Names;
  };
  std::map<std::tuple<unsigned, unsigned, std::string>, SplitParameter>
      Parameters;
  std::set<unsigned> CommentedLines;
  FreshNames Names;
};

} // namespace fpin

#endif
