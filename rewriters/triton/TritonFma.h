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
  void finish(unsigned Limit) { Variables.Statements.finish(Limit); }

  const HelperSet &helpers() const { return Variables.Helpers; }

  /// In a file that has helpers anyway, `fms` reads better than `* -1.0`.
  bool SubtractsByHelper = false;
  /// Whether that would have changed a site.
  bool hasPlainSubtraction() const { return HasPlainSubtraction; }

private:
  llvm::Expected<Branches> spell(const Site &S, const Choice &C, Rounding R);
  /// A call that has no products to fuse, or a negation, as the old release
  /// meant it.
  Snippet spellOldMeaning(const Site &S);
  Snippet spellCall(const Site &S, const Choice &C, Rounding R,
                    const Factors &Of);
  Snippet spellFused(const Site &S, const Choice &C, Rounding R,
                     Factors Product);

  EditSet &Edits;
  FactorRewriter Variables;
  bool HasPlainSubtraction = false;
};

} // namespace fpin

#endif
