// Writes a sum of CUDA source with the rounding that was chosen for it.
#ifndef FPIN_REWRITERS_CUDA_CUDAFMA_H
#define FPIN_REWRITERS_CUDA_CUDAFMA_H

#include "rewriters/Choice.h"
#include "rewriters/Helpers.h"
#include "rewriters/cuda/Locals.h"

namespace fpin {

/// Rewrites the sites of one file.
class FmaRewriter {
public:
  explicit FmaRewriter(EditSet &Edits) : Edits(Edits), Variables(Edits) {}

  /// Call this for every site before `rewrite` is called for any.
  void announce(const Site &S, const Choice &C);
  /// The error says why the choice cannot be spelled here.
  llvm::Error rewrite(const Site &S, const Choice &C);
  void finish() { Variables.finish(); }

  const HelperSet &helpers() const { return Helpers; }

private:
  /// One site, while it is being spelled.
  struct Work {
    const Site &S;
    MathMode Math;
    std::array<Expression, 2> Operands;
    /// No intrinsic can serve all its types, or the host.
    bool Portable;
    Scalar Type;
    bool FusionIsOff;
    /// What the choice tests before it takes the rounding that is being
    /// spelled.
    std::string Tested = {};
  };

  llvm::Expected<Snippet> spell(const Work &W, Rounding R);
  llvm::Expected<Snippet> spellFused(const Work &W, Rounding R, const Flow &F);
  /// The sum as it was, which rounds as the compiler likes.
  static Snippet spellPlain(const Work &W);
  /// What must hold, beyond what is tested, for \p R to mean the sum.
  std::vector<std::string> guardsOf(const Site &S, Rounding R,
                                    llvm::StringRef Tested) const;
  llvm::Error roundProduct(const Work &W, unsigned Side);
  /// Adds \p E, and leaves the host \p Original if it needs that.
  void add(const Site &S, Edit E, Snippet Original);
  llvm::Expected<Snippet> spellRounded(const Work &W, char Symbol,
                                       llvm::ArrayRef<Expression> Operands,
                                       const std::string &Separator);
  Snippet testFor(const Work &W, const Choice &C);
  /// Keeps the comments and the line break that stood outside \p Kept.
  llvm::Expected<std::string> separatorFor(Span Whole,
                                           std::vector<Span> Kept) const;
  void require(const Site &S, llvm::StringRef Section);

  EditSet &Edits;
  LocalRewriter Variables;
  HelperSet Helpers;
};

} // namespace fpin

#endif
