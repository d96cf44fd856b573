// Decides, from what the compiler did with a site, which rewrites to try.
#ifndef FPIN_REWRITERS_PLAN_H
#define FPIN_REWRITERS_PLAN_H

#include "rewriters/Choice.h"
#include "verify/Observation.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

/// One use of a site in one kernel of one build.
struct Sighting {
  SumUse Use;
  /// As __CUDA_ARCH__ counts it.
  unsigned Architecture = 0;
  MathMode Math;
  /// The kernel and the architecture, for messages.
  std::string Build;
};

struct Plan {
  enum FindingType : uint8_t {
    Fused,
    /// A product is free to fuse, and did not.
    Unfused,
    /// Its uses do not all round alike.
    Mixed,
    /// The source has a product there, and no compiler was asked.
    Candidate,
    /// A rule's pattern matches.
    Matched,
  };
  FindingType Finding = Unfused;
  /// The operand that holds the product.
  unsigned Side = 0;
  /// The best first. Only the verifier can tell which of them is right.
  std::vector<Choice> Choices;
  bool UsesHelpers = false;
  /// Why the site stays if none is, and what the user can do.
  std::string Reason, Advice;
  /// For a match: what to tell the user, and the rule if the run has several.
  std::string Message = {}, RuleName = {};
  fpin::Fragility Fragility = fpin::Fragility::None;
};

/// Nothing if the site's rounding is not the compiler's to choose. \p Source is
/// the text of its file.
std::optional<Plan> planSum(const Site &S, llvm::ArrayRef<Sighting> Sightings,
                            llvm::StringRef Source, bool AllowHelpers);

/// Drops the choices that cannot be spelled. The first says why it cannot.
void keepSpellable(const Site &S, llvm::StringRef Source, bool AllowHelpers,
                   Plan &P);

/// Whether the source alone shows a product on \p Side.
bool mayFuse(const Site &S, unsigned Side);

/// Whether this use leaves the compiler anything to choose.
bool meetsProduct(const Site &S, const SumUse &Use);

/// For a product that is free to fuse into a sum which is not the user's.
Plan planLoneProduct(const Site &S, llvm::StringRef Source, bool AllowHelpers);

} // namespace fpin

#endif
