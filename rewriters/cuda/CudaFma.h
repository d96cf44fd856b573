// Writes a sum of CUDA source with the rounding that was chosen for it.
#ifndef FPIN_REWRITERS_CUDA_CUDAFMA_H
#define FPIN_REWRITERS_CUDA_CUDAFMA_H

#include "rewriters/Choice.h"
#include "rewriters/Helpers.h"
#include "rewriters/cuda/LaneFunctions.h"
#include "rewriters/cuda/Locals.h"

namespace fpin {

/// What a call's copy of its callee must do besides what the callee does.
struct CallNeeds {
  /// The sum that it takes over, with the product on the side that fuses.
  struct Sum {
    const fpin::Site *Site;
    fpin::Choice Choice;
    Snippet Addend;
  };
  std::optional<Sum> TakesSum;
  /// The flows inside it whose factors it hands out, by the array for them.
  struct Export {
    std::string Array;
    const Flow *Inner;
    Scalar Type;
  };
  std::vector<Export> Exports;
};

/// Rewrites the sums of one file, or of one copy of a function.
class FmaRewriter {
public:
  FmaRewriter(EditSet &Edits, const FileTexts &Texts)
      : Edits(Edits), Variables(Edits, Texts) {}

  /// Call this for every site before `rewrite` is called for any.
  void announce(const Site &S, const Choice &C);
  /// The error says why the choice cannot be spelled here.
  llvm::Error rewrite(const Site &S, const Choice &C);
  /// \p Decisions are all that were rewritten.
  void finish(llvm::ArrayRef<const Decision *> Decisions) {
    Variables.spellInSteps(nestsIn(Decisions, Edits.source()));
    Variables.finish();
  }

  /// The same pair of calls for the argument \p F, which passes on its factors.
  void announceArgument(const Flow &F, Span Text, bool StillRead) {
    Variables.release(F, Text, StillRead);
  }
  llvm::Expected<std::vector<Expression>>
  factorsOfArgument(const Site &S, const Flow &F, MathMode Math);
  std::array<std::string, 2> parametersFor(const Flow &F) {
    return Variables.parametersFor(F);
  }
  void exportFactors(const CallNeeds::Export &Wanted);

  /// What the new text rests on.
  HelperSet Helpers;
  std::map<CallSite, CallNeeds> Calls;
  std::vector<LaneFunction> LaneFunctions;

private:
  /// One site, while it is being spelled.
  struct Work {
    const Site &S;
    const Choice &C;
    std::array<Expression, 2> Operands;
    /// No intrinsic can serve all its types, or the host.
    bool Portable;
    Scalar Type;
    /// What the choice tests before it takes the rounding that is being
    /// spelled.
    std::string Tested = {};
  };

  llvm::Expected<Snippet> spell(const Work &W, Rounding R);
  llvm::Expected<Snippet> spellFused(const Work &W, Rounding R, const Flow &F);
  llvm::Expected<Snippet> spellByCallee(const Work &W, Rounding R,
                                        const Flow &F);
  /// \p Helper is what is done to each lane, such as "fma".
  llvm::Expected<Snippet> spellByLanes(const Work &W, llvm::StringRef Helper,
                                       llvm::ArrayRef<Expression> Arguments,
                                       const std::string &Separator);
  llvm::Expected<std::vector<Expression>> factorsOf(const Site &S,
                                                    const Flow &F);
  void askForFactors(const Flow &F, const std::string &Array, Scalar Type);
  /// The sum as it was, which rounds as the compiler likes.
  static Snippet spellPlain(const Work &W);
  /// What must hold, beyond what is tested, for \p R to mean the sum.
  std::vector<std::string> guardsOf(const Site &S, Rounding R, const Flow &F,
                                    llvm::StringRef Tested) const;
  void callStandIn(const Site &S, const StandIn &Helper, std::string Letters);
  /// Returns false if that operand is no product that the sum spells.
  llvm::Expected<bool> roundProduct(const Work &W, unsigned Side);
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
};

} // namespace fpin

#endif
