// The `as-written` rule: forbids fusion, so that a sum rounds as it does on a
// CPU or in eager code.
#include "rewriters/rules/BuiltInRules.h"
#include "rewriters/rules/SumPlans.h"

using namespace llvm;

namespace fpin {

namespace {

/// Unfuses every sum, or only the chosen ones.
class AsWritten : public SumRule {
public:
  std::optional<Plan> plan(const Candidate &Place) const override {
    if (Place.Site.Kind == Site::LoneProduct)
      return planPinning(Place, Settings.AllowsHelpers);
    // The plan to pin it says whether there is a choice, and on which side.
    std::optional<Plan> Pinned = planPinning(Place, /*AllowHelpers=*/true);
    if (!Pinned)
      return std::nullopt;
    Plan P{Pinned->Finding, Pinned->Side,
           Place.Speller.unfusedChoices(Pinned->Side)};
    P.Advice = "round the product by hand, or turn fusion off for this file";
    P.Fragility = Pinned->Fragility;
    keepSpellable(Place, Settings.AllowsHelpers, P);
    return P;
  }

protected:
  AsWritten(Contract Terms, const RuleSettings &Settings)
      : SumRule({.Name = "as-written",
                 .Summary =
                     "forbids fusion, so that sums round as they are written",
                 .ChangesBits = true},
                std::move(Terms), Settings) {}
};

class AllAsWritten : public AsWritten {
public:
  explicit AllAsWritten(const RuleSettings &Settings)
      : AsWritten({.Agreement = "the result under your flags, and the original "
                                "with fusion off",
                   .Kept = {Fusion::Off},
                   .KeptName = "fusion off",
                   .Others = {{Settings.Reference}},
                   .OthersName = "fusion on"},
                  Settings) {}

  /// The build that fuses shows the sites. The one that does not is to be kept.
  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    FPIN_CHECK(Build.observeSums(Texts));
    return Build.takeAsReference(Terms.Kept);
  }
};

class ChosenAsWritten : public AsWritten {
public:
  explicit ChosenAsWritten(const RuleSettings &Settings)
      : AsWritten(
            {.Agreement =
                 "the result, and the original with just these sums unfused",
             .Kept = {Settings.Reference},
             .SplitsChosenSums = true},
            Settings) {}

  /// A neighbour of an unfused site may have to be pinned.
  std::optional<Plan> planUnasked(const Candidate &Place,
                                  std::optional<Plan>) const override {
    std::unique_ptr<Rule> Pinning = fmaRule(Settings);
    std::optional<Plan> P = Pinning->plan(Place);
    if (P) {
      P->RuleName = Pinning->Info.Name;
      P->StandsBy = true;
    }
    return P;
  }
};

} // namespace

std::unique_ptr<Rule> asWrittenRule(const RuleSettings &Settings) {
  if (Settings.IsNarrowed)
    return std::make_unique<ChosenAsWritten>(Settings);
  return std::make_unique<AllAsWritten>(Settings);
}

} // namespace fpin
