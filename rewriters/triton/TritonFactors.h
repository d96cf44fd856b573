// Spells the two factors of the product behind a Triton operand, at its sum.
#ifndef FPIN_REWRITERS_TRITON_TRITONFACTORS_H
#define FPIN_REWRITERS_TRITON_TRITONFACTORS_H

#include "rewriters/Helpers.h"
#include "rewriters/triton/TritonStatements.h"
#include "rewriters/triton/TritonWays.h"
#include "support/Error.h"

namespace fpin {

struct Factors {
  /// Two expressions, or one starred one that gives both.
  std::vector<Expression> Arguments;
  bool Negated = false;
  /// Which of two arguments are blocks, if the others are scalars in all
  /// builds.
  std::optional<std::array<bool, 2>> IsBlock = std::nullopt;
  /// The arguments are a dividend and its divisor.
  bool IsQuotient = false;
  /// If the starred argument is a variable: its name.
  std::string Tuple = {};
};

/// Serves one file.
class FactorRewriter {
public:
  /// \p Prefix stands before the name of a helper.
  FactorRewriter(EditSet &Edits, std::string Prefix)
      : Statements(Edits), Edits(Edits), Prefix(std::move(Prefix)) {}

  /// What \p Spell makes of the factors on each of the \p Chosen ways from \p
  /// O, and \p Plain for the others.
  llvm::Expected<Branches>
  spellWays(const Origin &O, WaySet Chosen, const Snippet &Plain,
            llvm::function_ref<Snippet(Factors)> Spell);

  /// The factors of a product, without their sign.
  std::vector<Expression> argumentsOf(const Factors &Of);
  /// The factors with their sign taken in.
  std::vector<Expression> signedArguments(const Factors &Of);
  /// Exactly the negative of \p Value. Before Triton 3.8, `-x` is `0 - x`.
  Expression negativeOf(const Expression &Value, bool IsProduct = false);
  /// The name by which the file calls a helper, which it then gets.
  std::string helper(llvm::StringRef Section, llvm::StringRef Name);
  Snippet callHelper(llvm::StringRef Section, llvm::StringRef Name,
                     llvm::ArrayRef<Expression> Arguments,
                     const std::string &Separator = ", ");

  StatementRewriter Statements;
  HelperSet Helpers;
  /// The file's name for triton.language.
  std::string Language;

private:
  /// Where a step of a way stands.
  struct Context {
    const Way *Taken = nullptr;
    /// The definition that it stands in; null if that is the sum.
    const Origin *In = nullptr;
    /// It is in an arm of a conditional expression there.
    bool IsInArm = false;
  };

  llvm::Expected<Factors> follow(const Origin &O, Context At);
  llvm::Expected<Factors> followProduct(const Origin &O, Context At);
  llvm::Expected<Factors> followParameter(const Origin &O, Context At);
  llvm::Expected<Factors> followMerge(const Origin &O, Context At);
  /// Does to the factors \p Inner what the step \p O does to their product.
  llvm::Expected<Factors> apply(const Origin &O, Factors Inner, Context At);
  llvm::Expected<Factors> joinDefinitions(const Origin &Variable);
  llvm::Expected<std::vector<Expression>> partsOf(const Origin &O, Context At);
  Snippet asTuple(const Factors &Of);
  Factors starred(llvm::StringRef Section, llvm::StringRef Name,
                  llvm::ArrayRef<Expression> Arguments, bool Negated = false);

  EditSet &Edits;
  std::string Prefix;
};

} // namespace fpin

#endif
