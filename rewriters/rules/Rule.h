// A rule is a value: what it looks for, what it writes there, and the builds
// that must agree afterwards.
#ifndef FPIN_REWRITERS_RULES_RULE_H
#define FPIN_REWRITERS_RULES_RULE_H

#include "rewriters/Plan.h"
#include "support/Error.h"
#include "verify/Variant.h"
#include <functional>

namespace fpin {

/// One place, with all that the builds say of it.
struct Candidate {
  const Site &Where;
  llvm::ArrayRef<Sighting> Sightings;
  /// The text of its file.
  llvm::StringRef Source;
  bool AllowsHelpers, AllowsUnsafe;
};

/// Tells whether the toolkit declares a device function.
using IsDeclared = llvm::function_ref<bool(llvm::StringRef Name)>;

struct Rule {
  std::string Name, Summary, Agreement;
  /// Nothing if the place is no site.
  std::function<std::optional<Plan>(const Candidate &)> Decide;
  bool ForCuda = true, ForTriton = true;
  bool ChangesBits = false, HasUnsafeFixes = false;

  /// What it matches. With none, it looks at the sums that may fuse.
  std::vector<Pattern> Patterns = {};
  /// The reference is the original with fusion off.
  bool Unfuses = false;
  bool NeedsFastMath = false;
  /// Every edit must keep the reference's bits. In the end these builds should
  /// give them too.
  std::vector<Variant> Others = {};
  std::string OthersName = {};
  /// For a match: its own statement on `float *x`, then others that may mean
  /// the same. The site learns the first of them that, in the other build,
  /// gives the reference's bits.
  std::function<std::vector<std::string>(const Site &, llvm::StringRef Source,
                                         IsDeclared)>
      Spellings = nullptr;

  bool looksAtSums() const { return Patterns.empty(); }
};

Rule fmaRule();
Rule asWrittenRule();
Rule fastMathRule();
Rule doublePromotionRule();
Rule dotPrecisionRule();
/// The default comes first.
std::vector<Rule> builtInRules();

/// The rules of these files, as one. With \p Names, only those.
llvm::Expected<Rule> readUserRules(llvm::ArrayRef<std::string> Paths,
                                   llvm::ArrayRef<std::string> Names);

/// A plan for a match, with no choice yet.
inline Plan planFor(std::string Message) {
  Plan P;
  P.Finding = Plan::Matched;
  P.Message = std::move(Message);
  return P;
}

/// Drops the choices that need a helper, if none is allowed.
void settleHelpers(const Candidate &C, Plan &P);

} // namespace fpin

#endif
