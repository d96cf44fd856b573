// Decides, from what the compiler did with a sum, which rewrites to try. The
// rules about fusion share this.
#ifndef FPIN_REWRITERS_RULES_SUMPLANS_H
#define FPIN_REWRITERS_RULES_SUMPLANS_H

#include "rewriters/rules/Rule.h"

namespace fpin {

/// How a use rounds; nothing if it has no product, so that any rewrite suits
/// it.
std::optional<Rounding> roundingOf(const Site &S, const SumUse &Use,
                                   const Speller &Language);

/// Whether a test within its function tells the uses that round in one way from
/// the others.
bool canTellUsesApart(const Candidate &Place);

/// The plan that keeps today's rounding; nothing if that is not the compiler's
/// to choose.
std::optional<Plan> planPinning(const Candidate &Place, bool AllowHelpers,
                                bool FusionIsOff = false);

/// Drops the choices that cannot be spelled. The first says why it cannot.
void keepSpellable(const Candidate &Place, bool AllowHelpers, Plan &P);

/// A rule whose sites are the sums that may fuse.
class SumRule : public Rule {
public:
  std::string whyInert(const SiteFinder &Build) const override {
    return Build.whyNoFusion();
  }
  llvm::Error findSites(SiteFinder &Build,
                        const FileTexts &Texts) const override {
    return Build.observeSums(Texts);
  }
  bool concernsKernel(const Site &S, const SumUse &Use,
                      const Speller &Language) const override;

protected:
  SumRule(RuleInfo Info, Contract Terms, RuleSettings Settings);
};

} // namespace fpin

#endif
