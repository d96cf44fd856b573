// Writes a sum of Triton source with the rounding that was chosen for it.
#ifndef FPIN_REWRITERS_TRITON_TRITONFMA_H
#define FPIN_REWRITERS_TRITON_TRITONFMA_H

#include "rewriters/Choice.h"
#include "rewriters/triton/TritonFactors.h"

namespace fpin {

/// Whether tl.fma means the sum in every type that it was seen in, and in every
/// other floating one. It promotes a narrow product to its addend's type, takes
/// a Python constant for a float32, and rejects integers.
bool suitsPlainFma(const Site &S, unsigned Side);

/// Rewrites the sites of one file, as FmaRewriter does.
class TritonFmaRewriter {
public:
  /// \p Prefix stands before the name of a helper.
  explicit TritonFmaRewriter(EditSet &Edits, std::string Prefix = "")
      : Edits(Edits), Variables(Edits, std::move(Prefix)) {}

  void announce(const Site &S, const Choice &C);
  llvm::Error rewrite(const Site &S, const Choice &C);
  /// \p Limit is the width of a line.
  void finish(unsigned Limit);

  const HelperSet &helpers() const { return Variables.Helpers; }

  /// Where a helper is called although tl.fma would serve.
  struct Style {
    /// In a file that has helpers anyway, `fms` reads better than `* -1.0`.
    bool SubtractsByHelper = false;
    /// Functions that need the helper `fma`. A reader could not tell why tl.fma
    /// stood beside it.
    std::set<std::string> AddingByHelper;

    bool operator==(const Style &) const = default;
  } Preferred;
  /// What suits the sites that were rewritten.
  Style fittingStyle() const;

private:
  llvm::Expected<Branches> spell(const Site &S, const Choice &C, Rounding R);
  /// A call that has no products to fuse, or a negation, as the old release
  /// meant it.
  Snippet spellOldMeaning(const Site &S);
  Snippet spellCall(const Site &S, const Choice &C, Rounding R,
                    const Factors &Of);
  Snippet spellFused(const Site &S, const Choice &C, Rounding R,
                     Factors Product);
  /// Gives the formula above each nest of calls that hides it.
  void explainNests();

  EditSet &Edits;
  FactorRewriter Variables;
  bool HasPlainSubtraction = false;
  /// The functions that call tl.fma, and those that call the helper `fma`.
  std::set<std::string> WithPlainFma, WithHelperFma;
  /// The sums that became one call, and that call.
  std::vector<std::pair<const Site *, Snippet>> Calls;
};

} // namespace fpin

#endif
