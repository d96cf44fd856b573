// Spells the two factors of the product behind a Triton operand, at its sum:
// saves those that would change, and removes the variables left unused.
#ifndef FPIN_REWRITERS_TRITON_TRITONFACTORS_H
#define FPIN_REWRITERS_TRITON_TRITONFACTORS_H

#include "rewriters/Expression.h"
#include "rewriters/Helpers.h"
#include "rewriters/Names.h"
#include "support/Error.h"

namespace fpin {

struct Factors {
  /// Two expressions, or one starred call that gives both.
  std::vector<Expression> Arguments;
  bool Negated = false;
  /// Which of two arguments are blocks, and so can be given another axis.
  std::array<bool, 2> IsBlock{};
};

/// Exactly the negative of \p Value. Before Triton 3.9, `-x` is `0 - x`.
Expression negativeOf(const Expression &Value);

/// Serves one file. Call `release` for all its sums, then `factorsOf` for each,
/// then `finish`.
class FactorRewriter {
public:
  /// \p Prefix stands before the name of a helper.
  FactorRewriter(EditSet &Edits, std::string Prefix)
      : Edits(Edits), Prefix(std::move(Prefix)) {}

  /// Notes that a sum no longer reads the variables on the way to its product.
  void release(const Origin &O) { Released.push_back(&O); }
  llvm::Expected<Factors> factorsOf(const Origin &O) {
    return follow(O, nullptr);
  }
  /// The factors with their sign taken in.
  std::vector<Expression> signedArguments(Factors Of);
  Snippet callHelper(llvm::StringRef Section, llvm::StringRef Name,
                     llvm::ArrayRef<Expression> Arguments,
                     const std::string &Separator = ", ");
  void finish();

  const HelperSet &helpers() const { return Helpers; }

private:
  struct Statement {
    const Origin *Definition = nullptr;
    std::vector<Snippet> Before, After;
    /// By the offset of a factor: the temporary that holds it.
    std::map<unsigned, std::string> Saved;
  };

  /// \p In is the definition that \p O stands in; null if that is the sum.
  llvm::Expected<Factors> follow(const Origin &O, const Origin *In);
  llvm::Expected<Factors> joinDefinitions(const Origin &Variable);
  Expression part(const Origin &O, unsigned Index, const Origin *In);
  Statement &statementOf(const Origin &Definition);
  /// The statements that no longer have a reader.
  std::set<unsigned> unusedDefinitions();

  EditSet &Edits;
  std::string Prefix;
  HelperSet Helpers;
  std::vector<const Origin *> Released;
  std::map<unsigned, Statement> Statements;
  /// By a variable's definitions: the two variables that go with it.
  std::map<std::vector<unsigned>, std::array<std::string, 2>> Pairs;
  /// A `def` in the first column starts another function.
  FreshNames Names{Edits.source(), "\ndef "};
};

} // namespace fpin

#endif
